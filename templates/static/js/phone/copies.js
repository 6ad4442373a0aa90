// What the pages show while the server is away. Browsers allow it only over HTTPS and on localhost.

import { boot } from "../core/boot.js";
import { silenced } from "../core/requests.js";
import { PRIVATE, forgetCopies } from "./forget.js";

const NAME = `${PRIVATE}data-${boot.deviceId}`;
const MOST_CHATS = 20;

/** Settles only where the app can open offline. */
export const installed = new Promise((resolve) => install().then(resolve, () => {}));

async function install() {
  const others = (await caches.keys()).filter((name) => name.startsWith(`${PRIVATE}data-`) && name !== NAME);
  if (others.length) await forgetCopies(); // of an earlier sign-in
  await navigator.serviceWorker.register("/worker.js");
  const registration = await navigator.serviceWorker.ready;
  registration.active.postMessage("keep-pages");
  return registration;
}

const addressOf = (path) => `/kept/${path.map(encodeURIComponent).join("/")}`;

/** A path is an owner, which is a project's id or "personal", a kind and a name. The disk may be full. */
export async function keepCopy(path, value) {
  await installed;
  if (silenced.aborted) return;
  await caches.open(NAME).then((cache) => cache.put(addressOf(path), Response.json(value))).catch(() => {});
}

export async function keptCopy(path) {
  if (!navigator.serviceWorker?.controller) return null;
  return (await caches.match(addressOf(path), { cacheName: NAME }))?.json() ?? null;
}

const pathOf = (request) => new URL(request.url).pathname.split("/").slice(2);

export async function keptPaths() {
  try {
    return (await caches.has(NAME)) ? (await (await caches.open(NAME)).keys()).map(pathOf) : [];
  } catch {
    return []; // this browser keeps no copies
  }
}

/** Drops each copy for whose path `isGone` holds, and the chats that were kept longest ago. */
export async function dropCopies(isGone) {
  await installed;
  if (silenced.aborted) return;
  const cache = await caches.open(NAME);
  let chats = 0;
  for (const request of [...(await cache.keys())].reverse()) {
    const path = pathOf(request);
    if (isGone(path) || (path[1] === "chat" && ++chats > MOST_CHATS)) await cache.delete(request);
  }
}
