import { fill, h, uniqueId } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { iconButton } from "../core/widgets.js";
import { navigate, wantsNewTab } from "../cto/links.js";
import { byline, kindIcon, successor, wholeText } from "./found.js";

const identityOf = (row) => `${row.projectId} ${row.kind} ${row.key}`;

/** The rows of a search, of which one is current. A grid, since a list box may not hold buttons. */
export class Results {
  element = h("div", { class: "results", role: "grid", "aria-label": "Results", id: uniqueId() });
  #options;
  #items = [];
  #current = null;

  /** Takes the `input` that keeps the focus, `urlOf(row)`, `mayForget(row)` and `forget(row)`. */
  constructor(options) {
    this.#options = options;
    options.input.setAttribute("aria-controls", this.element.id);
  }

  get onLast() {
    return this.#current === this.#items.at(-1);
  }

  /** With `keepPlace`, the current row and those that are unfolded stay so. */
  show(rows, { keepPlace = false } = {}) {
    const before = new Map(keepPlace ? this.#items.map((item) => [identityOf(item.row), item]) : []);
    const earlier = (item) => before.get(identityOf(item.row));
    const hadFocus = this.element.contains(document.activeElement);
    this.#items = rows.map((row) => this.#itemOf(row));
    for (const item of this.#items) if (earlier(item)?.whole) this.#toggle(item);
    fill(
      this.element,
      this.#items.map((item) => item.element),
    );
    this.element.hidden = !rows.length;
    this.#options.input.setAttribute("aria-expanded", rows.length > 0);
    this.#select(this.#items.find((item) => earlier(item) === this.#current) ?? this.#items[0]);
    if (hadFocus) this.#options.input.focus();
  }

  move(step) {
    const at = Math.max(0, Math.min(this.#items.indexOf(this.#current) + step, this.#items.length - 1));
    this.#select(this.#items[at]);
    this.#current?.element.scrollIntoView({ block: "nearest" });
  }

  open({ newTab = false } = {}) {
    const item = this.#current;
    if (!item) return;
    const words = item.row.highlighted.filter((piece) => piece.match).map((piece) => piece.text);
    if (item.url) return newTab ? open(item.url) : navigate(item.url, words);
    this.#toggle(item);
    item.element.scrollIntoView({ block: "nearest" });
  }

  #itemOf(row) {
    const { urlOf, mayForget, forget } = this.#options;
    const item = { row, url: urlOf(row), whole: null };
    const onclick = (event) => {
      if (item.url && wantsNewTab(event)) return;
      event.preventDefault();
      this.#select(item);
      this.open();
    };
    const pieces = row.highlighted.map(({ text, match }) => (match ? h("mark", {}, text) : text));
    const summary = h(
      item.url ? "a" : "div",
      { class: "found", href: item.url, tabIndex: -1, onclick },
      kindIcon(row.kind),
      h(
        "span",
        { class: "found-text" },
        h("span", { class: "snippet", dir: "auto" }, pieces),
        successor(row),
        byline(row),
      ),
      !item.url && icon("chevron"),
    );
    item.cell = h("div", { role: "gridcell", id: uniqueId(), "aria-expanded": item.url ? null : "false" }, summary);
    item.forget = mayForget(row) && iconButton("eraser", "Forget…", () => forget(row));
    // Not on entering: rows that scroll under a resting pointer must not take the place from the keyboard.
    const onpointermove = (event) => (event.movementX || event.movementY) && this.#select(item);
    item.element = h(
      "div",
      { role: "row", class: row.supersededBy || row.withdrawn ? "outdated" : null, onpointermove },
      item.cell,
      item.forget && h("div", { role: "gridcell" }, item.forget),
    );
    mark(item, false);
    return item;
  }

  #toggle(item) {
    item.whole?.remove();
    item.whole = item.whole ? null : item.cell.appendChild(wholeText(item.row));
    item.cell.setAttribute("aria-expanded", Boolean(item.whole));
  }

  #select(item = null) {
    if (this.#current) mark(this.#current, false);
    this.#current = item;
    if (item) mark(item, true);
    this.#options.input.setAttribute("aria-activedescendant", item?.cell.id ?? "");
  }
}

function mark({ element, forget }, current) {
  element.setAttribute("aria-selected", current);
  if (forget) forget.tabIndex = current ? 0 : -1;
}
