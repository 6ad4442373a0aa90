// A plan that has started, drawn as it goes.

import { h, region } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { Outcome, actionForm, button, callout, confirmed, field, hint, openModal } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { afterWords, graph } from "./graph.js";
import { STATES, budgetOf, isOpen, progressOf, spentOf, stateTag, statusTag } from "./words.js";

/** @typedef {import("./words.js").Plan} Plan */

const CANCELLING = {
  title: "Cancel this plan?",
  consequence: "Its workers stop, and no other task starts. Their lanes stay, and so does what has landed.",
  label: "Cancel the plan",
};

export class LivePlan {
  #body = region("div", { class: "plan-view", tabIndex: null });
  #controls = region("div", { class: "actions" });
  #outcome = new Outcome();
  element = h("div", { class: "live-plan", role: "group" }, this.#body.element, this.#controls.element, this.#outcome.element);
  #board;

  /** @param {import("../work/board.js").Board} board */
  constructor(board) {
    this.#board = board;
  }

  /** @param {Plan} plan */
  show(plan) {
    this.element.ariaLabel = `Plan: ${plan.title}`;
    this.#body.show(plan, () => this.#content(plan));
    const mayChange = this.#board.project.role !== "viewer" && isOpen(plan);
    this.#controls.show([plan.status, mayChange, budgetOf(plan)], () => mayChange && this.#buttons(plan));
  }

  /** @param {Plan} plan */
  #content(plan) {
    const projectId = this.#board.project.id;
    const facts = [
      progressOf(plan),
      spentOf(plan.spent),
      `Budget ${budgetOf(plan)}`,
      plan.landUnasked ? `Lands unasked on ${plan.baseBranch}, by ${plan.approvedBy}’s yes` : `Approved by ${plan.approvedBy}`,
    ];
    const tasks = graph(plan.tasks, (task) => {
      const title = task.sessionId ? link(workUrl(projectId, { chat: task.sessionId }), task.title) : task.title;
      const content = [
        h("p", { class: "task-title" }, h("strong", { dir: "auto" }, title), stateTag(task)),
        h("p", { class: "meta" }, afterWords(task, plan.tasks), task.spent && h("span", {}, spentOf(task.spent))),
        task.reason && hint(withGitOutput(task.reason, withCode)),
      ];
      return { tone: STATES[task.state][1], content };
    });
    return [
      h("div", { class: "task-title" }, h("h2", { dir: "auto" }, link(workUrl(projectId, { plan: plan.planId }), plan.title)), statusTag(plan)),
      h("p", { class: "meta" }, facts.map((fact) => h("span", {}, fact))),
      plan.status === "over_budget" && callout("warning", "It has spent its budget, so nothing more starts."),
      plan.status === "paused" && hint("No turn starts and nothing lands unasked. Turns that were running go on to their end."),
      tasks,
    ];
  }

  /** @param {Plan} plan */
  #buttons(plan) {
    const { planId, status } = plan;
    /** @param {"plans.pause" | "plans.resume"} action */
    const doing = (action) => () => this.#outcome.of(async () => void (await this.#board.change(action, { planId })));
    return [
      status === "running" && button("Pause", doing("plans.pause"), "small"),
      status === "paused" && button("Resume", doing("plans.resume"), "small primary"),
      status === "over_budget" && button("Raise the budget", () => this.#askForBudget(plan), "small primary"),
      button("Cancel…", () => confirmed(CANCELLING, () => this.#board.change("plans.cancel", { planId })), "small"),
    ];
  }

  /** @param {Plan} plan */
  #askForBudget({ planId, budgetUsd, budgetTokens, spent }) {
    const usd = h("input", { type: "number", min: 0, step: "any", required: true, value: Math.ceil((spent.costUsd ?? 0) + (budgetUsd ?? 0)) });
    const tokens = h("input", { type: "number", min: 0, required: true, value: spent.inputTokens + spent.outputTokens + (budgetTokens ?? 0) });
    const resume = () => this.#board.change("plans.resume", { planId, budgetUsd: usd.valueAsNumber || null, budgetTokens: tokens.valueAsNumber || null });
    openModal("Raise the budget", (/** @type {() => void} */ close) =>
      actionForm(
        { label: "Resume", action: () => resume().then(close) },
        budgetUsd !== null && field("Budget in dollars", usd),
        budgetTokens !== null && field("Budget in tokens", tokens),
        hint(`The budget is for the whole plan, which has spent ${spentOf(spent)} so far.`),
      ),
    );
  }
}
