import { Latest } from "../core/latest.js";

const HINT_DELAY_MS = 250;
const REST_AFTER_FAILURE_MS = 15_000;

/** A copy of what a command reads from Linear, whose rate limits the whole team shares. */
export class Reading extends Latest {
  #projectId;
  #wish;

  constructor(seat, action, args = {}) {
    const wish = { refresh: false };
    super(() => {
      const { refresh } = wish;
      wish.refresh = false;
      return seat.call(action, refresh ? { ...args, refresh } : args);
    });
    [this.#projectId, this.#wish] = [seat.project.id, wish];
  }

  refreshPastCache() {
    this.#wish.refresh = true;
    return this.refresh();
  }

  /**
   * Reads now and after the server's hints, of which a busy project sends many, so it rests between two reads.
   * A change that is made in Linear sends none, and `pollMs` is for that. A hidden page reads nothing.
   */
  follow({ socket, signal }, { restMs = 1000, pollMs } = {}) {
    let [readAt, hint, poll] = [-Infinity, null, null];
    const read = () => !document.hidden && !signal.aborted && this.refresh();
    const readSoon = () => {
      const rest = Math.max(restMs, this.error ? REST_AFTER_FAILURE_MS : 0) - (performance.now() - readAt);
      hint ??= setTimeout(
        () => {
          hint = null;
          read();
        },
        Math.max(HINT_DELAY_MS, rest),
      );
    };
    const onRead = () => {
      readAt = performance.now();
      clearTimeout(poll);
      if (pollMs && this.error?.code !== "not_found") poll = setTimeout(read, pollMs);
    };
    this.addEventListener("change", onRead, { signal });
    socket.on("cto_changed", ({ projectId }) => projectId === this.#projectId && readSoon(), signal);
    socket.on("hello_ok", readSoon, signal);
    document.addEventListener("visibilitychange", () => !document.hidden && readSoon(), { signal });
    this.refresh();
  }
}
