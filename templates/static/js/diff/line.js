// Drawing one line of a diff. Its text and its colours arrive as data, and only ever become text nodes and classes.

import { revealed } from "../chat/cards/call-detail.js";
import { h } from "../core/dom.js";
import { changedPart } from "./rows.js";

/** @typedef {import("./rows.js").Line} Line */

const SIGNS = { added: "+", removed: "-", same: " " };
const LONGEST_STYLED = 1000;

/**
 * The numbers are generated content, so that copying lines leaves them out.
 * @param {Line} line
 * @param {import("./rows.js").Side} [column] Which half of a side-by-side row it is.
 */
export function lineView(line, column) {
  const numbers = { "data-before": column === "after" ? null : line.before, "data-after": column === "before" ? null : line.after };
  return h(
    "div",
    { class: `line ${line.kind}`, tabIndex: -1, "data-index": line.index, "data-column": column },
    h("span", { class: "numbers", ...numbers }),
    h("span", { class: "sign" }, SIGNS[line.kind]),
    h("span", { class: "text" }, textOf(line)),
  );
}

/**
 * Returns a line's text, divided wherever its colour changes or its changed part begins or ends.
 * @param {Line} line
 */
export function textOf(line) {
  const text = line.text.replace(/\r$/, "");
  return [
    text.length > LONGEST_STYLED ? revealed(text) : styled([...text], line.colours ?? [], changedPart(line)),
    text !== line.text && line.kind !== "same" && h("span", { class: "ending", title: "Carriage return" }, "␍"),
    line.lacksNewline && h("span", { class: "ending is-missing" }, "No newline at the end"),
  ];
}

/**
 * @param {string[]} characters
 * @param {[number, string][]} colours
 * @param {[number, number] | null} changed
 */
function styled(characters, colours, changed) {
  const [from, to] = changed ?? [0, 0];
  const pieces = [];
  let start = 0;
  for (const [length, kind] of [...colours, /** @type {const} */ ([Infinity, "plain"])]) {
    const stop = Math.min(start + length, characters.length);
    while (start < stop) {
      const end = Math.min(stop, ...[from, to].filter((edge) => edge > start));
      const classes = [kind !== "plain" && `is-${kind}`, start >= from && start < to && "is-changed"].filter(Boolean);
      const words = revealed(characters.slice(start, end).join(""));
      pieces.push(classes.length ? h("span", { class: classes.join(" ") }, words) : words);
      start = end;
    }
  }
  return pieces;
}
