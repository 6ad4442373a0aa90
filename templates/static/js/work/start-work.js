import { command } from "../core/api.js";
import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, field, openModal, select } from "../core/widgets.js";
import { navigate, workUrl } from "../cto/links.js";

const CHECK_HINT = "The server runs it on the worker’s commit, beside the project’s test command, if it has one.";

/** Hands a task to a worker, in a new lane unless one is given. */
export function openStartWork(board, lane) {
  const task = h("textarea", { required: true, rows: 5, dir: "auto", placeholder: "Fix the flaky checkout test" });
  const check = h("input", { class: "mono", spellcheck: false, autocapitalize: "none", autocomplete: "off" });
  const unlanded = board.entries.filter(({ chat, lane }) => chat?.delegation && !lane.landedAt && !lane.deletedAt && !lane.archivedAt);
  const earlier = select({ "": "At once", ...Object.fromEntries(unlanded.map(({ key, title }) => [key, `Once “${title}” has landed`])) }, "");
  asArguments({ initialPrompt: task, checks: check, after: earlier });
  const projectId = board.project.id;
  const spawn = (args) => command("work.spawn", args, { projectId });
  async function action() {
    const checks = check.value.trim() ? [{ kind: "command", command: check.value.trim() }] : [];
    const { sessionId } = await spawn({ initialPrompt: task.value.trim(), checks, laneId: lane?.laneId, after: earlier.value ? [earlier.value] : [] });
    await board.refresh();
    navigate(workUrl(projectId, { chat: sessionId }));
  }
  const place = lane ? `the lane ${lane.name}` : "a lane of its own";
  openModal("Start work", () =>
    actionForm(
      { label: "Start", action },
      field("Task", task, `A worker on the CTO’s model takes it, in ${place}.`),
      field("Check command (optional)", check, CHECK_HINT),
      !lane && unlanded.length > 0 && field("It starts", earlier),
    ),
  );
}
