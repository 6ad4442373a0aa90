import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, callout, field, openModal } from "../core/widgets.js";
import { navigate, workUrl } from "../cto/links.js";

const HINT = "A worker gets the issue and its latest comments, in a lane of its own.";

/** Hands an issue to a worker. A second lane for it needs a person's word. */
export function openStartWork({ board, reading, signal }) {
  const { id: issueId, identifier } = reading.value.issue;
  const instructions = h("textarea", { rows: 4, maxLength: 50_000, dir: "auto" });
  asArguments({ instructions });
  const [again, openLane] = [h("input", { type: "checkbox" }), h("p")];
  const warning = callout("warning", openLane, h("label", { class: "check" }, again, "Start another lane"));
  const start = (args) => board.call("work.startFromIssue", args);

  function askIfOpen() {
    const isArchived = (laneId) => board.entries.some(({ lane }) => lane.laneId === laneId && lane.archivedAt);
    const open = reading.value.work.findLast((each) => !each.landedAt && !each.deletedAt && !isArchived(each.laneId));
    openLane.textContent = open ? `${identifier} has an open lane already, on ${open.branch}.` : "";
    warning.hidden = !open;
    again.required = Boolean(open);
  }

  async function action() {
    try {
      const { sessionId } = await start({ issueId, instructions: instructions.value.trim(), again: again.checked });
      await board.refresh();
      if (!signal.aborted) navigate(workUrl(board.project.id, { chat: sessionId }));
    } catch (error) {
      if (error.code !== "conflict" || again.required) throw error;
      await Promise.all([reading.refresh(), board.refresh()]);
      askIfOpen();
      throw again.required ? new Error("Work on it has begun meanwhile.") : error;
    }
  }

  openModal(`Start work on ${identifier}`, () =>
    actionForm({ label: "Start", action }, field("Instructions (optional)", instructions, HINT), warning),
  );
  askIfOpen();
}
