// Making a plan from a Linear issue's sub-issues.

import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, field, hint, openModal } from "../core/widgets.js";
import { navigate, projectUrl } from "../cto/links.js";

const ABOUT = "Each open sub-issue becomes a task, which waits for those that block it. You see the plan before it starts.";

/**
 * @param {import("../work/board.js").Board} board
 * @param {{ id: string, identifier: string }} issue
 */
export function openPlanFromIssue(board, { id: issueId, identifier }) {
  const { budgetUsd, budgetTokens, instructions, checks } = asArguments({
    budgetUsd: h("input", { type: "number", min: 0, step: "any" }),
    budgetTokens: h("input", { type: "number", min: 0 }),
    instructions: h("textarea", { rows: 3, maxLength: 2000, dir: "auto" }),
    checks: h("input", { class: "mono", spellcheck: false, autocapitalize: "none", autocomplete: "off" }),
  });

  async function action() {
    const command = checks.value.trim();
    const { requestId } = await board.call("plans.proposeFromIssue", {
      issueId,
      budgetUsd: budgetUsd.valueAsNumber || null,
      budgetTokens: budgetTokens.valueAsNumber || null,
      instructions: instructions.value.trim(),
      checks: command ? [{ kind: "command", command }] : [],
    });
    navigate(`${projectUrl(board.project.id)}&card=${requestId}`);
  }

  openModal(`Plan ${identifier}`, () =>
    actionForm(
      { label: "Propose the plan", action },
      hint(ABOUT),
      h("div", { class: "field-row" }, field("Budget in dollars", budgetUsd), field("Budget in tokens", budgetTokens)),
      field("Instructions (optional)", instructions, "Every worker gets them."),
      field("Check command (optional)", checks, "It runs for every task, beside the project’s test command."),
    ),
  );
}
