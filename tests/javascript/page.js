// Gives the pages' modules the globals of a browser. Import it before any of them.

import { createRequire } from "node:module";

const { JSDOM } = createRequire(new URL("../../.tools/jsdom/", import.meta.url))("jsdom");

const boot = {
  user: { id: 1, name: "ada", joinedAt: "2026-01-01T00:00:00.000Z" },
  csrfToken: "token",
  deviceId: "device",
  repeatableCommands: [],
};
const html = `<script id="boot" type="application/json">${JSON.stringify(boot)}</script>`;
const { window } = new JSDOM(html, { url: "http://localhost/" });

/** One that does not keep Node running. */
class Channel extends BroadcastChannel {
  constructor(name) {
    super(name);
    this.unref();
  }
}

/** Forgets all listeners on the window, as loading a page does. */
export function newWindow() {
  const events = new EventTarget();
  globalThis.addEventListener = events.addEventListener.bind(events);
  globalThis.dispatchEvent = events.dispatchEvent.bind(events);
}

/** Resolves once all has run that waits for no timer. */
export const settled = () => new Promise((resolve) => setImmediate(resolve));

const { document, localStorage, navigator } = window;
for (const [name, value] of Object.entries({ document, localStorage, navigator, BroadcastChannel: Channel })) {
  Object.defineProperty(globalThis, name, { value, configurable: true });
}
newWindow();
