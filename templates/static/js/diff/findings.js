// What the reviewer, which is a model, found. Its words are only ever text.

import { revealed } from "../chat/cards/call-detail.js";
import { h } from "../core/dom.js";
import { counted, modelName } from "../core/format.js";
import { icon } from "../core/icons.js";
import { fold, hint } from "../core/widgets.js";
import { tag } from "../work/labels.js";
import { lineName } from "./comment.js";

/**
 * @typedef {NonNullable<NonNullable<Api.Result<"work.get">["delegation"]>["review"]>} Review
 * @typedef {Review["findings"][number]} Finding
 */

/** @param {Finding} finding */
const weightOf = ({ isSerious }) => (isSerious ? tag("Serious", "bad") : tag("Minor", "caution"));

/**
 * A finding below its line.
 * @param {Finding} finding
 */
export function findingView(finding) {
  const { text, decision, isSerious } = finding;
  return h(
    "div",
    { class: `line-note finding ${isSerious ? "is-serious" : ""}`, role: "note", tabIndex: -1 },
    h("header", {}, icon("spark"), h("strong", {}, "Reviewer"), weightOf(finding)),
    h("p", { dir: "auto" }, revealed(text)),
    decision && h("blockquote", { dir: "auto" }, h("span", { class: "hint" }, "The team decided"), revealed(decision)),
  );
}

/**
 * How the review stands, with a way to each finding.
 * @param {Review} review
 * @param {((finding: Finding) => void) | null} goTo Null if the lane has moved on, so that the lines may be others.
 */
export function reviewSummary(review, goTo) {
  const { status, findings, unread, problem, model, commit, wasSentBack } = review;
  const tone = status === "running" ? "" : findings.length || unread.length || problem ? "has-news" : "is-clear";
  const mark = icon(status === "running" ? "spinner" : tone === "is-clear" ? "check" : "alert");
  const unreadPaths = h("ul", { class: "paths" }, unread.map((path) => h("li", {}, revealed(path))));
  return h(
    "div",
    { class: `review-summary ${tone}`, role: "group", "aria-label": "Reviewer" },
    h("header", {}, mark, h("strong", {}, headlineOf(review)), model && h("span", { class: "hint" }, modelName(model))),
    !goTo && hint("That is about the earlier commit ", h("code", {}, commit.slice(0, 10)), "."),
    problem && hint(problem),
    findings.length > 0 && h("ul", { class: "findings" }, findings.map((finding) => h("li", {}, entryFor(finding, goTo)))),
    wasSentBack && hint("The worker has been sent these findings."),
    status !== "running" && unread.length > 0 && fold(`It did not read all of ${counted(unread.length, "file")}`, unreadPaths),
  );
}

/** @param {Review} review */
function headlineOf({ status, findings }) {
  if (status === "running") return "The reviewer is reading this";
  if (status === "failed") return "The reviewer could not read this";
  return findings.length ? `The reviewer has ${counted(findings.length, "finding")}` : "The reviewer found nothing";
}

/**
 * @param {Finding} finding
 * @param {((finding: Finding) => void) | null} goTo
 */
function entryFor(finding, goTo) {
  const content = [
    weightOf(finding),
    h("span", { class: "path" }, `${revealed(finding.path)}, ${lineName(finding)}`),
    h("span", { class: "words", dir: "auto" }, revealed(finding.text)),
  ];
  return goTo ? h("button", { type: "button", onclick: () => goTo(finding) }, content) : h("div", {}, content);
}
