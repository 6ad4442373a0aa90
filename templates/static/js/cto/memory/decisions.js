// The Memory panel's view of decisions: the notes to review, a topic's timeline, and the switch for noting.

import { h } from "../../core/dom.js";
import { Outcome, hint } from "../../core/widgets.js";
import { DecisionTimeline } from "./decision-timeline.js";
import { NotedDecisions } from "./noted-decisions.js";

const ABOUT = "A few minutes after people write in a chat, its model notes what they decided. That counts toward the caps.";

/**
 * @param {import("../seat.js").Seat} seat
 * @param {import("./undo-bar.js").UndoBar} bar
 * @returns {{ element: HTMLElement, refresh: () => Promise<void> }}
 */
export function decisionsView(seat, bar) {
  const noted = new NotedDecisions(seat, bar);
  const timeline = new DecisionTimeline(seat);
  const outcome = new Outcome();
  const noting = h("input", { type: "checkbox", disabled: !seat.canWrite });
  let saving = 0;

  async function save() {
    saving += 1;
    try {
      await seat.update({ memoryPolicy: { noteDecisions: noting.checked } });
    } finally {
      saving -= 1;
      showSetting();
    }
  }

  function showSetting() {
    if (!saving) noting.checked = seat.identity.memoryPolicy.noteDecisions;
  }

  noting.addEventListener("change", () => outcome.of(save, noting.checked));
  const setting = h("div", {}, h("label", { class: "check" }, noting, "Note decisions"), hint(ABOUT), outcome.element);
  return {
    element: h("div", { class: "stack decisions" }, setting, noted.element, timeline.element),
    async refresh() {
      showSetting();
      await Promise.all([noted.refresh(), timeline.refresh()]);
    },
  };
}
