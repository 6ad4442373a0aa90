// The noted decisions that wait for a person, each to keep as a fact or to dismiss.

import { h, region } from "../../core/dom.js";
import { Outcome, button, hint } from "../../core/widgets.js";
import { decisionByline, decisionText, related } from "./decision-entry.js";

const FIRST_PAGE = 5;
const PAGE = 50;

/** @typedef {import("./decision-entry.js").Entry} Entry */

export class NotedDecisions {
  #list = region("div", { class: "stack tight" });
  #outcome = new Outcome();
  #heading = h("h3");
  #toggle = button("", () => this.#outcome.of(() => this.#switchList()), "small quiet");
  element = h(
    "section",
    { class: "stack tight", "aria-label": "Noted decisions" },
    h("div", { class: "decisions-head" }, this.#heading, this.#toggle),
    this.#outcome.element,
    this.#list.element,
  );
  #seat;
  #bar;
  #showsDismissed = false;
  #wanted = FIRST_PAGE;
  #reads = 0;

  /**
   * @param {import("../seat.js").Seat} seat
   * @param {import("./undo-bar.js").UndoBar} bar
   */
  constructor(seat, bar) {
    this.#seat = seat;
    this.#bar = bar;
    this.#toggle.hidden = true;
  }

  async refresh() {
    const read = ++this.#reads;
    const dismissed = this.#showsDismissed;
    const { decisions, waitingCount, dismissedCount } = await this.#fetch(dismissed, 0);
    if (read !== this.#reads) return;
    const total = dismissed ? dismissedCount : waitingCount;
    this.#heading.textContent = `${dismissed ? "Dismissed" : "To review"} (${total.toLocaleString()})`;
    this.#toggle.textContent = dismissed ? "Back to review" : "Show dismissed";
    this.#toggle.hidden = !dismissed && !dismissedCount;
    this.#list.show([decisions, total, dismissed], () => {
      if (!total) return hint(dismissed ? "Nothing is dismissed." : "No noted decision is waiting.");
      const more = decisions.length < total && button("Show more", () => this.#outcome.of(() => this.#showMore()));
      return [h("ul", { class: "noted" }, decisions.map((entry) => this.#item(entry))), more];
    });
  }

  /**
   * Reads the list from an offset, as far as it is on show.
   * @param {boolean} dismissed
   * @param {number} offset
   * @returns {Promise<Api.Result<"cto.listDecisions">>}
   */
  async #fetch(dismissed, offset) {
    const limit = Math.min(this.#wanted - offset, PAGE);
    const page = await this.#seat.call("cto.listDecisions", { dismissed, offset, limit });
    if (page.decisions.length < limit || offset + limit >= this.#wanted) return page;
    const rest = await this.#fetch(dismissed, offset + limit);
    return { ...rest, decisions: [...page.decisions, ...rest.decisions] };
  }

  #showMore() {
    this.#wanted += PAGE;
    return this.refresh();
  }

  #switchList() {
    this.#showsDismissed = !this.#showsDismissed;
    return this.refresh();
  }

  /** @param {Entry} entry */
  #item(entry) {
    return h(
      "li",
      { class: "decision" },
      decisionText(entry),
      entry.corrects ? related("Corrects the fact", entry.corrects) : related("Replaces", entry.replaces),
      decisionByline(this.#seat, entry),
      this.#seat.canWrite && h("div", { class: "actions" }, this.#choices(entry)),
    );
  }

  /** @param {Entry} entry */
  #choices({ id, state }) {
    /** @type {(label: string, action: () => Promise<void>, kind: string) => HTMLElement} */
    const choice = (label, action, kind) => button(label, () => this.#outcome.of(action, id), kind);
    if (state === "dismissed") return choice("Restore", () => this.#restore(id), "small");
    const keep = () => this.#bar.change("cto.keepDecision", { decisionId: id }, "Kept as a fact.");
    return [choice("Keep as a fact", keep, "small"), choice("Dismiss", () => this.#dismiss(id), "small quiet")];
  }

  /** @param {number} decisionId */
  async #dismiss(decisionId) {
    await this.#seat.call("cto.dismissDecision", { decisionId });
    const undo = button("Undo", () => this.#outcome.of(() => this.#restore(decisionId)), "small");
    await this.#bar.report("Dismissed. It is no longer searched or recalled.", undo);
  }

  /** @param {number} decisionId */
  async #restore(decisionId) {
    await this.#seat.call("cto.dismissDecision", { decisionId, dismissed: false });
    await this.#bar.report("Restored.");
  }
}
