import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, field, openModal } from "../core/widgets.js";
import { navigate, workUrl } from "../cto/links.js";

const BASE_HINT = "The lane starts from it, and lands on it. If empty, it is the branch of the project’s own folder.";

/** Makes a lane with no worker. */
export function openNewLane(board) {
  const name = h("input", { required: true, maxLength: 200, dir: "auto" });
  const base = h("input", { class: "mono", spellcheck: false, autocapitalize: "none", autocomplete: "off" });
  asArguments({ name, baseBranch: base });
  async function action() {
    const { laneId } = await board.change("lanes.create", { name: name.value, baseBranch: base.value.trim() || null });
    navigate(workUrl(board.project.id, { lane: laneId, tab: "manage" }));
  }
  openModal("New lane", () =>
    actionForm(
      { label: "Create lane", action },
      field("Name", name, "A git worktree on a branch of its own. No worker starts in it yet."),
      field("Base branch (optional)", base, BASE_HINT),
    ),
  );
}
