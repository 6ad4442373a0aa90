import { arrange, h, isTouchOnly, keepingFocus } from "../core/dom.js";
import { Block } from "./block.js";
import { moveFocus } from "./keys.js";
import { LINES_COLOURED_AT_ONCE } from "./reader.js";
import { rowsOf } from "./rows.js";

/**
 * @typedef {import("./rows.js").Line} Line
 * @typedef {{ side: import("./rows.js").Side, line: number }} Place
 * @typedef {Place & { element: HTMLElement }} Note A finding or a comment.
 * @typedef {{ isSplit: boolean, notes: Note[], onComment: ((line: Line) => void) | null }} Look
 * @typedef {{ viewport: import("./viewport.js").Viewport, reader: import("./reader.js").Reader }} Tools
 */

const LINES_IN_A_BLOCK = 40;
const UNFOLDED_AT_ONCE = 40;

/** The lines of one file, of which only those near the screen are in the page. */
export class LinesView {
  element = h("div", { class: "lines", role: "group", tabIndex: 0 });
  /** @type {Map<number, Block>} */
  #blocks = new Map();
  /** @type {Map<Line, HTMLElement[]>} */
  #notes = new Map();
  /** @type {Set<number>} */
  #unfolded = new Set();
  /** @type {Set<number>} The first index of each stretch whose colours were asked for. */
  #coloured = new Set();
  /** @type {Look} */
  #look = { isSplit: false, notes: [], onComment: null };
  #path;
  #lines;
  #tools;

  /**
   * @param {string} path
   * @param {Line[]} lines
   * @param {Tools} tools
   */
  constructor(path, lines, tools) {
    this.#path = path;
    this.#lines = lines;
    this.#tools = tools;
    const highest = lines.reduce((most, line) => Math.max(most, line.before ?? 0, line.after ?? 0), 100);
    this.element.style.setProperty("--digits", String(String(highest).length));
    this.element.addEventListener("click", (event) => this.#onClick(event));
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** @param {Place} place */
  lineAt({ side, line }) {
    return this.#lines.find((each) => each[side] === line);
  }

  /** @param {Look} look */
  show(look) {
    this.#look = look;
    this.#notes = new Map();
    for (const note of look.notes) {
      const line = this.lineAt(note);
      if (line) this.#notes.set(line, [...(this.#notes.get(line) ?? []), note.element]);
    }
    const keys = `The arrow keys choose a line${look.onComment ? ", and Enter comments on it" : ""}.`;
    this.element.ariaLabel = `Lines of ${this.#path}. ${keys}`;
    this.element.classList.toggle("takes-comments", Boolean(look.onComment));
    this.#layOut();
  }

  /**
   * Puts a line and its notes in the page, wherever it is.
   * @param {Place} place
   */
  drawAt(place) {
    const line = this.lineAt(place);
    if (line) [...this.#blocks.values()].find((block) => block.lines.includes(line))?.draw();
  }

  close() {
    for (const block of this.#blocks.values()) block.close();
    this.#blocks.clear();
  }

  #layOut() {
    const wanted = new Set([...this.#unfolded, ...[...this.#notes.keys()].map(({ index }) => index)]);
    /** @type {Map<number, import("./rows.js").Row[]>} */
    const groups = new Map();
    for (const row of rowsOf(this.#lines, { isSplit: this.#look.isSplit, wanted })) {
      const key = Math.floor(row.index / LINES_IN_A_BLOCK);
      if (!groups.get(key)?.push(row)) groups.set(key, [row]);
    }
    const known = this.#blocks;
    this.#blocks = new Map([...groups.keys()].map((key) => [key, known.get(key) ?? this.#newBlock()]));
    for (const [key, block] of known) if (!groups.has(key)) block.close();
    keepingFocus(this.element, () => {
      arrange(this.element, [...this.#blocks.values()].map(({ element }) => element));
      for (const [key, rows] of groups) this.#blocks.get(key)?.show(rows);
    });
  }

  #newBlock() {
    return new Block({
      viewport: this.#tools.viewport,
      notesOn: (line) => this.#notes.get(line) ?? [],
      unfold: (gap) => this.#unfold(gap),
      onDrawn: (lines) => new Set(lines.map(stretchOf)).forEach((start) => this.#colour(start)),
    });
  }

  /**
   * Shows some lines at each end of a gap that borders on a change.
   * @param {import("./rows.js").Gap} gap
   */
  #unfold({ start, end }) {
    for (let step = 0; step < Math.min(UNFOLDED_AT_ONCE, end - start); step++) {
      if (start > 0) this.#unfolded.add(start + step);
      if (end < this.#lines.length) this.#unfolded.add(end - 1 - step);
    }
    this.#layOut();
  }

  /** @param {number} start */
  async #colour(start) {
    if (this.#coloured.has(start)) return;
    this.#coloured.add(start);
    const showing = () => [...this.#blocks.values()].filter((block) => block.isDrawn && block.lines.some((line) => stretchOf(line) === start));
    const isWanted = () => showing().length > 0;
    // Lines read as well without colours, so a failure is not shown. They are asked for again when next drawn.
    const colours = await this.#tools.reader.colours.ask({ path: this.#path, start, isWanted }).catch(() => null);
    if (!colours) return void this.#coloured.delete(start);
    const lines = this.#lines.slice(start, start + colours.length);
    lines.forEach((line, at) => (line.colours = colours[at]));
    for (const block of showing()) block.recolour(new Set(lines));
  }

  /**
   * A finger may tap anywhere on a line. A mouse presses its number, since the text is for selecting.
   * @param {MouseEvent} event
   */
  #onClick({ target }) {
    if (!(target instanceof Element)) return;
    if (target.closest(".numbers, .sign") || (isTouchOnly() && getSelection()?.isCollapsed)) this.#commentOn(target);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { target } = event;
    if (!(target instanceof HTMLElement) || !target.matches(".lines, .line, .gap")) return;
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const isComment = event.key === "Enter" && target.matches(".line");
    if (isComment) this.#commentOn(target);
    if (isComment || moveFocus(this.element, target, event.key, this.#tools.viewport.scroller)) event.preventDefault();
  }

  /** @param {Element} target */
  #commentOn(target) {
    const view = target.closest(".line");
    if (view) this.#look.onComment?.(this.#lines[Number(view.getAttribute("data-index"))]);
  }
}

/** @param {Line} line */
const stretchOf = ({ index }) => index - (index % LINES_COLOURED_AT_ONCE);
