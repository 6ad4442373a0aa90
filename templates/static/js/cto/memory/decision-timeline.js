// A topic's decisions and facts, from the oldest to the newest.

import { h, region } from "../../core/dom.js";
import { Outcome, hint } from "../../core/widgets.js";
import { decisionByline, decisionText, related } from "./decision-entry.js";

const TYPING_MS = 250;

export class DecisionTimeline {
  #topic = h("input", { type: "search", "aria-label": "Topic", placeholder: "Type a topic", maxLength: 200, dir: "auto" });
  #topics = region("div", { class: "decision-topics", role: "group", "aria-label": "Noted topics" });
  #entries = region("div", { class: "stack tight" });
  #problem = new Outcome();
  element = h(
    "section",
    { class: "stack tight", "aria-label": "Timeline" },
    h("h3", {}, "Timeline"),
    h("div", { class: "field" }, this.#topic),
    this.#topics.element,
    this.#problem.element,
    this.#entries.element,
  );
  #seat;
  #reads = 0;
  #typing = 0;

  /** @param {import("../seat.js").Seat} seat */
  constructor(seat) {
    this.#seat = seat;
    this.#topic.addEventListener("input", () => {
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#show(this.#topic.value), TYPING_MS);
    });
  }

  async refresh() {
    const read = ++this.#reads;
    const topic = this.#topic.value.trim();
    const { entries, more, topics } = await this.#seat.call("cto.getDecisionTimeline", { topic });
    if (read !== this.#reads) return;
    this.#problem.show();
    this.#topics.show(topics, () => topics.map((each) => this.#topicButton(each)));
    for (const each of this.#topics.element.children) each.ariaPressed = String(each.textContent === topic);
    this.#entries.show([entries, more, Boolean(topic)], () => {
      if (!entries.length) return h("p", { class: "nothing" }, topic ? "Nothing was decided on this topic." : "No decisions or facts yet.");
      const list = h("ol", { class: "changes" }, entries.map((entry) => this.#item(entry)));
      return [more && hint("There are more. A narrower topic shows them."), list];
    });
  }

  /** @param {string} topic */
  #show(topic) {
    if (this.#topic.value !== topic) this.#topic.value = topic;
    this.refresh().catch((error) => this.#problem.fail(error));
  }

  /** @param {string} topic */
  #topicButton(topic) {
    const onclick = () => this.#show(this.#topic.value === topic ? "" : topic);
    return h("button", { type: "button", class: "button small", dir: "auto", onclick }, topic);
  }

  /** @param {import("./decision-entry.js").Entry} entry */
  #item(entry) {
    return h(
      "li",
      { class: "change decision", "data-state": entry.state },
      h("header", {}, decisionByline(this.#seat, entry)),
      decisionText(entry),
      entry.state !== "reworded" && related(entry.state === "holds" ? "A later note says" : "Now", entry.supersededBy),
    );
  }
}
