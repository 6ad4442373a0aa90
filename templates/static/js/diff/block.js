import { arrange, fill, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { icon } from "../core/icons.js";
import { lineView, textOf } from "./line.js";

/**
 * @typedef {import("./rows.js").Row} Row
 * @typedef {import("./rows.js").Line} Line
 * @typedef {object} Owner
 * @property {import("./viewport.js").Viewport} viewport
 * @property {(line: Line) => HTMLElement[]} notesOn
 * @property {(gap: import("./rows.js").Gap) => void} unfold
 * @property {(lines: Line[]) => void} onDrawn
 */

/** Some neighbouring rows of a file. Far from the screen it is an empty box of their height. */
export class Block {
  element = h("div", { class: "lines-block" });
  isDrawn = false;
  /** @type {Row[]} */
  #rows = [];
  /** @type {Map<string, HTMLElement>} */
  #views = new Map();
  #owner;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
    owner.viewport.watch(this.element, (isNear, height) => (isNear ? this.isDrawn || this.draw() : this.#clear(height)));
  }

  /** @param {Row[]} rows */
  show(rows) {
    if (rows.length !== this.#rows.length) this.element.style.removeProperty("height");
    this.#rows = rows;
    this.element.style.setProperty("--rows", String(rows.length));
    if (this.isDrawn) this.draw();
  }

  /** Rows that were drawn before stay in place, and so keep the focus and the selection. */
  draw() {
    const known = this.#views;
    this.#views = new Map();
    const children = this.#rows.flatMap((row) => {
      const key = `${row.index} ${row.cells.length} ${row.gap?.end}`;
      const view = known.get(key) ?? this.#rowView(row);
      this.#views.set(key, view);
      return [view, ...[...new Set(linesIn(row))].flatMap(this.#owner.notesOn)];
    });
    this.isDrawn = true;
    this.#owner.viewport.steadily(this.element, () => {
      this.element.style.removeProperty("height");
      arrange(this.element, children);
    });
    this.#owner.onDrawn(this.lines);
  }

  get lines() {
    return this.#rows.flatMap(linesIn);
  }

  /** @param {Set<Line>} lines Those whose colours have arrived. */
  recolour(lines) {
    const byIndex = new Map([...lines].map((line) => [String(line.index), line]));
    for (const view of this.element.querySelectorAll(".line")) {
      const line = byIndex.get(view.getAttribute("data-index") ?? "");
      if (line && view.lastElementChild) fill(view.lastElementChild, textOf(line));
    }
  }

  close() {
    this.#owner.viewport.forget(this.element);
  }

  /** @param {number} height */
  #clear(height) {
    if (!this.isDrawn || this.element.contains(document.activeElement)) return;
    if (height) this.element.style.height = `${height}px`;
    this.element.replaceChildren();
    this.#views.clear();
    this.isDrawn = false;
  }

  /** @param {Row} row */
  #rowView({ cells, gap }) {
    if (gap) {
      const onclick = () => this.#owner.unfold(gap);
      return h("button", { type: "button", class: "gap", onclick }, icon("expand"), counted(gap.end - gap.start, "unchanged line"));
    }
    const [left, right] = cells;
    const halves = () => [left ? lineView(left, "before") : h("div"), right ? lineView(right, "after") : h("div")];
    const view = cells.length === 1 && left ? lineView(left) : h("div", { class: "line-pair" }, halves());
    view.classList.toggle("follows-cut", (left ?? right)?.followsCut);
    return view;
  }
}

/** @param {Row} row */
const linesIn = (row) => row.cells.filter((cell) => cell !== null);
