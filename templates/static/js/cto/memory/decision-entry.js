// One noted decision, or one wording of a fact, with its author, date and source.

import { h } from "../../core/dom.js";
import { timeElement } from "../../core/format.js";
import { messageLink } from "./message-link.js";

/** @typedef {Api.Result<"cto.getDecisionTimeline">["entries"][number]} Entry */

/** @type {Partial<Record<Entry["state"], [label: string, tone: string]>>} */
const TAGS = {
  kept: ["Kept as a fact", "good"],
  overruled: ["Overruled", "caution"],
  reworded: ["Reworded", ""],
  removed: ["Archived", ""],
};

/**
 * @param {string} label
 * @param {string | null | undefined} text
 * @returns {HTMLElement | null}
 */
export function related(label, text) {
  return text ? h("p", { class: "decision-related" }, h("strong", {}, `${label}: `), h("bdi", {}, text)) : null;
}

/**
 * @param {import("../seat.js").Seat} seat
 * @param {Entry} entry
 * @returns {HTMLElement}
 */
export function decisionByline(seat, entry) {
  const tag = TAGS[entry.state];
  return h(
    "p",
    { class: "meta" },
    h("strong", {}, entry.kind === "note" ? "Noted" : "Fact"),
    entry.author && h("span", {}, entry.author),
    timeElement(entry.at),
    entry.place && h("span", {}, messageLink(seat, entry.place)),
    tag && h("span", { class: `tag ${tag[1]}` }, tag[0]),
  );
}

/**
 * The decision, and the person's own words where they differ from it.
 * @param {Entry} entry
 * @returns {import("../../core/dom.js").Child}
 */
export function decisionText({ text, quote }) {
  return [
    h("p", { class: "decision-text", dir: "auto" }, text),
    quote && quote !== text && h("blockquote", { dir: "auto" }, quote),
  ];
}
