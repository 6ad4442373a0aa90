// A landing that is in its queue: its place, the live output of its checks, and the way out.

import { h, region, setText } from "../core/dom.js";
import { Outcome, button } from "../core/widgets.js";
import { shortHash, tag } from "../work/labels.js";
import { labelOf } from "./words.js";

const POLL_MS = 1000;
const NEAR_THE_END = 40;

/** @typedef {import("../cto/seat.js").Seat} Seat */

/** @type {WeakMap<Seat, { at: number, answer: Promise<Api.Result<"landings.list">> }>} */
const readings = new WeakMap();

/** All of a page's landings share one read of the queue. @param {Seat} seat */
function queueOf(seat) {
  const known = readings.get(seat);
  if (known && performance.now() - known.at < POLL_MS * 0.8) return known.answer;
  const answer = seat.call("landings.list", { ended: 0 });
  readings.set(seat, { at: performance.now(), answer });
  return answer;
}

/** Follows the landing of one draft, for as long as its element is on the page. @param {Seat} seat @param {string} requestId */
export function landingProgress(seat, requestId) {
  const line = region("p", { class: "meta", role: "status", tabIndex: null });
  const log = h("pre", { class: "plain", tabIndex: 0, role: "group", "aria-label": "Output of the merge’s checks", hidden: true });
  const outcome = new Outcome();
  let landingId = "";
  const cancel = () => outcome.of(async () => void (await seat.call("landings.cancel", { landingId })));
  const leave = Object.assign(button("Take out of the queue", cancel, "small"), { hidden: true });
  const element = h("div", { class: "landing-progress" }, h("div", { class: "spread" }, line.element, leave), log, outcome.element);

  async function read() {
    const landing = (await queueOf(seat)).queued.find((each) => each.requestId === requestId);
    if (!landing) return;
    ({ landingId } = landing);
    line.show(landing, () => [tag(...labelOf(landing)), landing.merged && h("span", {}, "The merge is ", shortHash(landing.merged))]);
    leave.hidden = !seat.canWrite || landing.status === "moving";
    const { output } = landing.status === "checking" ? await seat.call("landings.get", { landingId }) : { output: "" };
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END;
    log.hidden = !output.trim();
    setText(log, output.trim());
    if (follows) log.scrollTop = log.scrollHeight;
  }

  async function poll() {
    if (!element.isConnected) return;
    if (!document.hidden) await read().catch(() => {}); // the next read may do better
    timer = setTimeout(poll, POLL_MS);
  }

  let timer = setTimeout(poll);
  return {
    element,
    /** Starts it again, after its element has been off the page. */
    resume() {
      if (element.isConnected) return;
      clearTimeout(timer);
      timer = setTimeout(poll);
    },
  };
}
