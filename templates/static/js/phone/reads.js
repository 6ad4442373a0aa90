import { dropCopies, keepCopy, keptCopy, keptPaths } from "./copies.js";

const PERSONAL = "personal";
/** What the pages need in order to open. A list also tells which other copies are of something that has gone. */
const KEPT = {
  "projects.list": ({ projects }, [owner]) => owner !== PERSONAL && !projects.some(({ id }) => id === owner),
  // Earlier versions kept the whole list.
  "personalChats.listPage": ({ sessions }, [owner, kind, name]) =>
    owner === PERSONAL && (kind === "chat" ? !sessions.some(({ sessionId }) => sessionId === name) : name === "personalChats.list"),
  "personalChats.modelCatalog": null,
  "cto.getState": null,
  "cto.ensureSession": null,
};

export const chatPath = (projectId, sessionId) => [projectId ?? PERSONAL, "chat", sessionId];

/** The ids of the personal chats that have a copy. */
export const keptChats = async () =>
  (await keptPaths()).filter(([owner, kind]) => owner === PERSONAL && kind === "chat").map(([, , name]) => name);

export function keepRead(action, projectId, result) {
  if (action in KEPT) keepCopy([projectId ?? PERSONAL, "read", action], result);
  if (KEPT[action]) dropCopies((path) => KEPT[action](result, path));
}

export const keptRead = (action, projectId) => action in KEPT && keptCopy([projectId ?? PERSONAL, "read", action]);
