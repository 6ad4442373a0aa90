import { fill, h, isComposing } from "../core/dom.js";
import { counted } from "../core/format.js";
import { icon } from "../core/icons.js";
import { button, iconButton } from "../core/widgets.js";
import { Filters } from "./filters.js";
import { Results } from "./results.js";

const TYPING_PAUSE_MS = 90;
const PAGE = 25;
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 6, PageUp: -6 };
const KEYS = [
  ["↑ ↓", "Move"],
  ["Enter", "Open"],
  ["Esc", "Close"],
];

/** The search that Ctrl+K opens. */
export class Palette {
  #input = h("input", {
    role: "combobox",
    "aria-label": "Search",
    "aria-haspopup": "grid",
    maxLength: 2000,
    autocomplete: "off",
    autocapitalize: "off",
    enterKeyHint: "search",
    spellcheck: false,
    oninput: () => this.#searchSoon(),
    onkeydown: (event) => this.#onKey(event),
  });
  #source;
  #filters;
  #notice = h("div", { class: "palette-notice" });
  #more = button("Show more", () => this.#showMore(), "small quiet");
  #count = h("span", { role: "status" });
  #results;
  #body;
  #dialog;
  #limit = PAGE;
  #asked = 0;
  #timer = null;
  #searching = null;
  #shownFor = null;

  /**
   * The source gives a `placeholder`, an `invitation` (a title and a line), `mostRows`, `urlOf(row)` and
   * `find({ query, typing, limit })`, which resolves to `{ rows, more }`. It may be `filterable`, and may give
   * `mayForget(row)` and `forget(row, onForgotten)`.
   */
  constructor(source) {
    this.#source = source;
    this.#input.placeholder = source.placeholder;
    this.#filters = source.filterable ? new Filters(() => this.#searchSoon()) : null;
    this.#results = new Results({
      input: this.#input,
      urlOf: source.urlOf,
      mayForget: (row) => source.mayForget?.(row),
      forget: (row) => this.#forget(row),
    });
    this.#body = h("div", { class: "palette-body", tabIndex: -1 }, this.#results.element, this.#notice, this.#more);
    const close = () => this.#dialog.close();
    const keys = KEYS.map(([key, meaning]) => h("span", { class: "wide-only" }, h("kbd", {}, key), meaning));
    this.#dialog = h(
      "dialog",
      { class: "palette", "aria-label": "Search", onmousedown: (event) => event.target === this.#dialog && close() },
      h("header", {}, icon("search"), icon("spinner"), this.#input, iconButton("close", "Close search", close)),
      this.#filters?.element,
      this.#body,
      h("footer", {}, keys, this.#count),
    );
    document.body.append(this.#dialog);
    document.addEventListener("keydown", (event) => {
      if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey)
        return;
      event.preventDefault();
      if (!event.repeat) this.#dialog.open ? close() : this.open();
    });
  }

  open(query = this.#input.value) {
    this.#input.value = query;
    this.#draw([]); // the last rows may have been forgotten since
    this.#dialog.showModal();
    this.#input.focus();
    this.#input.select();
    this.#limit = PAGE;
    this.#search();
  }

  /** For when what it searches has changed. */
  refresh() {
    if (this.#dialog.open && !this.#timer) this.#search();
  }

  #searchSoon() {
    this.#asked++;
    this.#limit = PAGE;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#search(), TYPING_PAUSE_MS);
  }

  #search() {
    clearTimeout(this.#timer);
    this.#timer = null;
    const asked = ++this.#asked;
    const args = { query: this.#input.value, typing: true, ...this.#filters?.args };
    const settle = (draw) => (outcome) => {
      if (asked !== this.#asked) return;
      this.#searching = null;
      this.#dialog.classList.remove("is-working");
      draw(outcome);
    };
    if (!args.query.trim()) return settle(() => this.#draw([], notice("search", ...this.#source.invitation)))();
    this.#dialog.classList.add("is-working");
    this.#searching = this.#source.find({ ...args, limit: this.#limit }).then(
      settle((found) => this.#showFound(found, args)),
      settle((error) => this.#showFailure(error)),
    );
  }

  #showFound({ rows, more }, args) {
    const [{ query }, search] = [args, JSON.stringify(args)];
    const keepPlace = search === this.#shownFor;
    this.#shownFor = search;
    const clear = this.#filters?.clearButton(() => this.#input.focus());
    const advice = clear ? "The filters may be hiding it." : "Try other words, or fewer.";
    this.#draw(rows, !rows.length && notice("search", `Nothing matches “${query.trim()}”`, advice, clear), keepPlace);
    this.#more.hidden = !more || this.#limit >= this.#source.mostRows;
    this.#count.textContent = more ? `The best ${rows.length} results` : counted(rows.length, "result");
    this.#filters?.suggestAuthors(rows.map((row) => row.author));
  }

  #showFailure(error) {
    const again = () => {
      this.#input.focus();
      this.#search();
    };
    this.#draw([], notice("alert", "The search didn’t work", error.message, button("Try again", again)));
    this.#count.textContent = "The search failed";
  }

  #draw(rows, content, keepPlace = false) {
    this.#results.show(rows, { keepPlace });
    fill(this.#notice, content);
    this.#more.hidden = true;
    this.#count.textContent = "";
    if (!keepPlace) this.#body.scrollTop = 0;
  }

  #showMore() {
    if (document.activeElement === this.#more) this.#input.focus();
    this.#more.hidden = true;
    this.#limit = Math.min(this.#limit * 2, this.#source.mostRows);
    this.#search();
  }

  async #onKey(event) {
    if (isComposing(event) || !(event.key in STEPS || event.key === "Enter")) return;
    event.preventDefault();
    if (event.key in STEPS) {
      this.#results.move(STEPS[event.key]);
      if (this.#results.onLast && !this.#more.hidden) this.#showMore();
      return;
    }
    // Someone who types fast means the best row for what they typed, not one for an earlier letter.
    if (this.#timer) this.#search();
    const query = this.#input.value;
    while (this.#searching && !this.#timer) await this.#searching;
    if (this.#dialog.open && !this.#timer && query === this.#input.value) {
      this.#results.open({ newTab: event.ctrlKey || event.metaKey });
    }
  }

  #forget(row) {
    this.#source.forget(row, () => {
      this.#draw([]);
      this.#input.focus();
      this.#search();
    });
  }
}

const notice = (iconName, title, advice, wayOut) => [
  h("span", { class: "pane-icon" }, icon(iconName)),
  h("h2", {}, title),
  h("p", { class: "hint" }, advice),
  wayOut,
];
