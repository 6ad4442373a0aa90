// Where plans are shown: on the Work page, in its roster, on a page of their own, and in the thread.

import { arrange, fill, h, region } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { fold, loading, pane } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { LivePlan } from "./live.js";
import { definitionView } from "./proposal.js";
import { isOpen, progressOf, statusTag } from "./words.js";

/** @typedef {import("../work/board.js").Board} Board */

/** The plans that are under way. */
export class PlansPanel {
  element = h("section", { class: "plans", "aria-label": "Plans under way", hidden: true });
  /** @type {Map<string, LivePlan>} */
  #shown = new Map();
  #board;

  /** @param {Board} board */
  constructor(board) {
    this.#board = board;
  }

  draw() {
    const plans = this.#board.plans.filter(isOpen);
    this.#shown = new Map(plans.map(({ planId }) => [planId, this.#shown.get(planId) ?? new LivePlan(this.#board)]));
    for (const plan of plans) this.#shown.get(plan.planId)?.show(plan);
    arrange(this.element, [...this.#shown.values()].map(({ element }) => element));
    this.element.hidden = !plans.length;
  }
}

/**
 * Returns the roster's links to the plans.
 * @param {Board} board
 * @param {string | undefined} selectedKey
 */
export function planLinks({ plans, project }, selectedKey) {
  const rows = plans.map((plan) => {
    const title = h("p", { class: "row-title" }, h("strong", { dir: "auto" }, plan.title));
    const about = h("p", { class: "meta" }, statusTag(plan), h("span", {}, progressOf(plan)));
    const anchor = link(workUrl(project.id, { plan: plan.planId }), h("div", {}, title, about));
    if (plan.planId === selectedKey) anchor.ariaCurrent = "true";
    return h("li", {}, anchor);
  });
  return [h("h2", {}, "Plans", h("span", { class: "count" }, rows.length)), h("ul", {}, rows)];
}

/** One plan, in the place of a chat's detail. */
export class PlanDetail {
  element = h("section", { class: "work-detail plan-detail", "aria-label": "Selected plan", tabIndex: -1 }, loading("Opening"));
  #definitions = region("div", { class: "folds", tabIndex: null });
  #reads = 0;
  #board;
  #live;

  /** @param {Board} board @param {string} planId */
  constructor(board, planId) {
    this.key = planId;
    this.#board = board;
    this.#live = new LivePlan(board);
    this.refresh();
  }

  async refresh() {
    const read = ++this.#reads;
    const plan = await this.#board.call("plans.get", { planId: this.key }).catch((/** @type {Error & { refused?: boolean }} */ error) => error);
    const isOnShow = this.#live.element.isConnected;
    if (read < this.#reads && isOnShow) return;
    const back = Object.assign(link(workUrl(this.#board.project.id), icon("arrowLeft"), "All work"), { className: "button small quiet back" });
    if (plan instanceof Error) {
      if (plan.refused || !isOnShow) fill(this.element, pane("alert", "This plan didn’t load", h("p", {}, plan.message), back));
      return;
    }
    const { definitions, ...state } = plan;
    this.#live.show(state);
    this.#definitions.show(definitions, () => definitions.map((task) => fold(h("span", { dir: "auto" }, task.title), definitionView(task))));
    if (!isOnShow) fill(this.element, h("div", { class: "plans" }, back, this.#live.element, h("h3", {}, "The tasks as they were approved"), this.#definitions.element));
  }

  close() {
    this.#reads++;
  }
}

/**
 * Returns a place in the thread that shows a proposed plan once it has started.
 * @param {Board} board
 * @param {string} planId
 * @param {AbortSignal} signal
 */
export function planInThread(board, planId, signal) {
  const live = new LivePlan(board);
  function draw() {
    const plan = board.plans.find((each) => each.planId === planId);
    live.element.hidden = !plan;
    if (plan) live.show(plan);
  }
  draw();
  board.addEventListener("change", draw, { signal });
  return live.element;
}
