import { boot } from "./boot.js";

// Per user, since people share browsers. Storage can be blocked or full, and the page must work without it.
const keyOf = (name) => `adeproj:${boot.user.id}:${name}`;

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(keyOf(name));
    else {
      localStorage.setItem(keyOf(name), JSON.stringify(value));
      localStorage.setItem(keyOf("joinedAt"), JSON.stringify(boot.user.joinedAt));
    }
    return true;
  } catch {
    return false;
  }
}

export function forgetAll() {
  try {
    for (const key of Object.keys(localStorage)) if (key.startsWith(keyOf(""))) localStorage.removeItem(key);
  } catch {
    // Blocked storage holds nothing.
  }
}

// A server that was set up anew gives its users' ids out again.
if (![null, boot.user.joinedAt].includes(recall("joinedAt"))) forgetAll();
