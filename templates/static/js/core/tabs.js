import { h, uniqueId } from "./dom.js";

/** A row of tabs and their panels, of which one shows at a time. Each page has a `title` and its `content`. */
export class Tabs {
  current = null;
  #pages;
  #onSelect;

  constructor(label, pages, onSelect) {
    this.#onSelect = onSelect;
    this.#pages = pages.map(({ title, content }) => {
      const tab = h(
        "button",
        { type: "button", role: "tab", id: uniqueId(), onclick: () => this.select(title) },
        title,
      );
      const panel = h(
        "section",
        { class: "stack", role: "tabpanel", id: uniqueId(), "aria-labelledby": tab.id },
        content,
      );
      tab.setAttribute("aria-controls", panel.id);
      return { title, tab, panel };
    });
    const props = { class: "tabs", role: "tablist", "aria-label": label, onkeydown: (event) => this.#onKey(event) };
    this.list = h(
      "div",
      props,
      this.#pages.map((page) => page.tab),
    );
    this.panels = this.#pages.map((page) => page.panel);
  }

  select(title, { focus = true } = {}) {
    this.current = title;
    for (const page of this.#pages) {
      const selected = page.title === title;
      page.tab.setAttribute("aria-selected", selected);
      page.tab.tabIndex = selected ? 0 : -1;
      page.panel.hidden = !selected;
      if (selected && focus) page.tab.focus();
    }
    this.#onSelect();
  }

  #onKey(event) {
    const at = this.#pages.findIndex((page) => page.title === this.current);
    const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.select(this.#pages.at(target % this.#pages.length).title);
  }
}
