// A line in the Memory panel that says how search goes, and what it has yet to take in.

import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";

const AGAIN_MS = 2000;

/**
 * While there is progress to show, it asks again for as long as it is in sight.
 * @param {import("../seat.js").Seat} seat
 * @returns {{ element: HTMLElement, refresh: () => Promise<void> }}
 */
export function searchStatus(seat) {
  const element = h("p", { class: "hint search-status" });
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  async function refresh() {
    clearTimeout(timer);
    /** @type {Api.Result<"cto.getSearchStatus"> | null} */
    const status = await seat.call("cto.getSearchStatus", {}).catch(() => null); // the panel reports a lost connection
    if (!status) return;
    const waiting = status.pending ? ` It has yet to take in ${counted(status.pending, "item")}.` : "";
    element.textContent = status.embedding.message + waiting;
    if (status.pending) timer = setTimeout(() => element.offsetParent && refresh(), AGAIN_MS);
  }

  return { element, refresh };
}
