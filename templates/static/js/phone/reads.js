import { dropCopies, keepCopy, keptCopy } from "./copies.js";

const PERSONAL = "personal";
/** What the pages need in order to open. A list also tells which other copies are of something that has gone. */
const KEPT = {
  "projects.list": ({ projects }, [owner]) => owner !== PERSONAL && !projects.some(({ id }) => id === owner),
  "personalChats.list": ({ sessions }, [owner, kind, name]) =>
    owner === PERSONAL && kind === "chat" && !sessions.some(({ sessionId }) => sessionId === name),
  "personalChats.modelCatalog": null,
  "cto.getState": null,
  "cto.ensureSession": null,
};

export const chatPath = (projectId, sessionId) => [projectId ?? PERSONAL, "chat", sessionId];

export function keepRead(action, projectId, result) {
  if (action in KEPT) keepCopy([projectId ?? PERSONAL, "read", action], result);
  if (KEPT[action]) dropCopies((path) => KEPT[action](result, path));
}

export const keptRead = (action, projectId) => action in KEPT && keptCopy([projectId ?? PERSONAL, "read", action]);
