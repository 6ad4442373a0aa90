import { fill, h, uniqueId } from "../core/dom.js";
import { browserTimeZone } from "../core/time-zone.js";
import { button } from "../core/widgets.js";
import { KINDS } from "./found.js";

const PERIODS = [
  ["", "Any time"],
  ["0", "Today"],
  ["7", "Past week"],
  ["30", "Past month"],
  ["365", "Past year"],
  ["between", "Between…"],
];

const select = (label, options) =>
  h(
    "select",
    { "aria-label": label },
    options.map(([value, text]) => h("option", { value }, text)),
  );

function daysAgo(count) {
  const day = new Date();
  day.setDate(day.getDate() - count);
  return new Date(day - day.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** What narrows a search: a kind, an author and dates. */
export class Filters {
  #kind = select("Kind", [["", "Any kind"], ...Object.entries(KINDS).map(([kind, { plural }]) => [kind, plural])]);
  #authors = h("datalist", { id: uniqueId() });
  #author = h("input", { "aria-label": "Author", placeholder: "Any author", autocapitalize: "off", spellcheck: false });
  #period = select("Date", PERIODS);
  #since = h("input", { type: "date", "aria-label": "From", min: "1900-01-01", max: "2200-12-31" });
  #until = h("input", { type: "date", "aria-label": "Until", min: "1900-01-01", max: "2200-12-31" });
  #range = h("div", { class: "date-range", hidden: true }, this.#since, "to", this.#until);
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#author.setAttribute("list", this.#authors.id);
    const props = { class: "filters field", role: "group", "aria-label": "Filters", oninput: () => this.#changed() };
    this.element = h("div", props, this.#kind, this.#author, this.#authors, this.#period, this.#range);
  }

  /** As `search.query` takes them. */
  get args() {
    const period = this.#period.value;
    const day = (input) => (period === "between" && input.validity.valid && input.value) || undefined;
    return {
      timeZone: period ? browserTimeZone() : undefined, // in which the results show their times
      kinds: this.#kind.value ? [this.#kind.value] : undefined,
      author: this.#author.value.trim() || undefined,
      since: period && period !== "between" ? daysAgo(Number(period)) : day(this.#since),
      until: day(this.#until),
    };
  }

  clearButton(then) {
    const clear = () => {
      for (const control of [this.#kind, this.#author, this.#period, this.#since, this.#until]) control.value = "";
      this.#changed();
      then();
    };
    return Object.values(this.args).some(Boolean) && button("Clear filters", clear);
  }

  /** A name must match whole, so those that have turned up are offered. */
  suggestAuthors(names) {
    const known = [...this.#authors.options].map((option) => option.value);
    const all = [...new Set([...known, ...names])].filter(Boolean).sort();
    if (all.length === known.length) return;
    fill(
      this.#authors,
      all.map((value) => h("option", { value })),
    );
  }

  #changed() {
    this.#range.hidden = this.#period.value !== "between";
    for (const control of [this.#kind, this.#author, this.#period]) {
      control.classList.toggle("is-set", Boolean(control.value));
    }
    this.#onChange();
  }
}
