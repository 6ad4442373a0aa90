import { markdownOf } from "../chat/answer.js";
import { fill, h, keepingFocus, region } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { button, hint, loading, outsideLink, pane } from "../core/widgets.js";
import { linearUrl, link } from "../cto/links.js";
import { commentsPart } from "./comments.js";
import { troubles } from "./labels.js";
import { openPlanFromIssue } from "../plans/from-issue.js";
import { lanesPart } from "./lanes.js";
import { propertiesPart } from "./properties.js";
import { Reading } from "./reading.js";
import { openStartWork } from "./start-work.js";

const POLL_MS = 30_000;

/** One issue. Each of its parts gives an `element`, and a `show(answer)` that leaves what is being typed alone. */
export class IssueView {
  element = h("section", { class: "work-detail", "aria-label": "Issue", tabIndex: -1 }, loading("Opening"));
  #life = new AbortController();
  #context;
  #onRead;
  #troubles = region("div", { class: "work-notices stack tight" });
  #parts = null;

  constructor(context, key, onRead) {
    const { signal } = this.#life;
    const reading = new Reading(context.seat, "cto.getLinearIssue", { issueId: key });
    const write = async (action, args) => {
      await context.seat.call(action, { issueId: reading.value.issue.id, ...args });
      await reading.refresh();
    };
    this.key = key;
    this.#onRead = onRead;
    this.#context = { ...context, signal, reading, write };
    reading.addEventListener("change", () => keepingFocus(this.element, () => this.#draw()), { signal });
    reading.follow(this.#context, { pollMs: POLL_MS });
  }

  refresh() {
    return this.#context.reading.refreshPastCache();
  }

  close() {
    this.#life.abort();
  }

  /** After a failure, what was last read stays. */
  #draw() {
    const { value, error } = this.#context.reading;
    if (!value) return fill(this.element, this.#failure(error));
    this.#parts ??= this.#build();
    const { warnings } = value;
    this.#troubles.show([error?.message, warnings], () => troubles({ error, warnings }, () => this.refresh()));
    for (const part of this.#parts) part.show(value);
    this.#onRead(value.issue);
  }

  #build() {
    const [header, ...body] = [headerPart, propertiesPart, descriptionPart, lanesPart, commentsPart].map((make) =>
      make(this.#context),
    );
    const content = h("div", { class: "issue-body" }, body.map((part) => part.element));
    fill(this.element, header.element, this.#troubles.element, content);
    return [header, ...body];
  }

  #failure({ code, message }) {
    const back = Object.assign(link(linearUrl(this.#context.seat.project.id), "See all issues"), { className: "button" });
    const isMissing = code === "not_found";
    const waysOn = h("div", { class: "actions" }, !isMissing && button("Try again", () => this.refresh(), "primary"), back);
    return pane("alert", isMissing ? "This issue isn’t here" : "This issue didn’t load", h("p", {}, message), waysOn);
  }
}

function headerPart(context) {
  const title = region("div", { class: "work-title" });
  const back = link(linearUrl(context.seat.project.id), icon("arrowLeft"));
  Object.assign(back, { className: "icon-button back", ariaLabel: "All issues" });
  const start = context.seat.canWrite && button("Start work", () => openStartWork(context), "primary");
  const plan = context.seat.canWrite && button("Plan…", () => openPlanFromIssue(context.board, context.reading.value.issue));
  return {
    element: h("header", { class: "work-header" }, back, title.element, plan, start),
    show: ({ issue }) =>
      title.show(issue, () => [
        h("h2", { dir: "auto", title: issue.title }, issue.title),
        h(
          "p",
          { class: "meta" },
          h("span", {}, issue.identifier),
          h("span", { class: "wide-only" }, "Updated ", timeElement(issue.updatedAt)),
          h("span", {}, outsideLink(issue.url, "Open in Linear")),
        ),
      ]),
  };
}

function descriptionPart() {
  const { element, show } = region("div", { role: "group", "aria-label": "Description" });
  return {
    element,
    show: ({ issue: { id, description }, rendered }) =>
      show(description, () => (description ? markdownOf(rendered[id]) : hint("It has no description."))),
  };
}
