import { arrange, h, keepingFocus } from "../../core/dom.js";
import { Outcome, button } from "../../core/widgets.js";
import { changeEntry } from "./change-entry.js";

const PAGE = 30;

/** The changes to memory, newest first, or with a `factId` those to one fact. */
export class ChangeList {
  #list = h("ol", { class: "changes", tabIndex: -1 });
  #empty = h("p", { class: "nothing", hidden: true }, "Memory hasn’t changed yet. Each change will be listed here.");
  #outcome = new Outcome();
  #earlier = button("Show earlier changes", () => this.#outcome.of(() => this.#showEarlier()));
  element = h("div", { class: "stack tight" }, this.#list, this.#empty, this.#earlier, this.#outcome.element);
  #seat;
  #bar;
  #factId;
  #entries = [];
  #elements = new Map();
  #reads = 0;
  #drawn = 0;

  constructor(seat, bar, factId) {
    this.#seat = seat;
    this.#bar = bar;
    this.#factId = factId;
    this.#list.ariaLabel = factId ? "Changes to this fact" : "Changes";
    this.#earlier.hidden = true;
  }

  /** All that is on show is read again, since an undo or a forgetting alters earlier entries. */
  async refresh() {
    const read = ++this.#reads;
    let { entries, more } = await this.#pageAfter([]);
    while (more && entries.at(-1).revision > this.#entries.at(-1)?.revision) {
      ({ entries, more } = await this.#pageAfter(entries));
    }
    if (read < this.#drawn) return;
    this.#drawn = read;
    const oldest = this.#entries.at(-1)?.revision ?? 0;
    const kept = entries.filter((entry, at) => at < PAGE || entry.revision >= oldest);
    this.#draw({ entries: kept, more: more || kept.length < entries.length });
  }

  async #showEarlier() {
    const known = this.#entries;
    const page = await this.#pageAfter(known);
    if (known !== this.#entries) return this.#showEarlier();
    this.#draw(page);
    this.#list.children[known.length]?.focus();
  }

  async #pageAfter(known) {
    const args = { limit: PAGE, before: known.at(-1)?.revision, factId: this.#factId };
    const { entries, more } = await this.#seat.call("cto.listMemoryHistory", args);
    return { entries: [...known, ...entries], more };
  }

  #draw({ entries, more }) {
    const drawn = (entry) => {
      const key = JSON.stringify(entry);
      return [key, this.#elements.get(key) ?? changeEntry(this.#seat, this.#bar, entry)];
    };
    this.#entries = entries;
    this.#elements = new Map(entries.map(drawn));
    keepingFocus(this.#list, () => arrange(this.#list, [...this.#elements.values()]));
    this.#earlier.hidden = !more;
    this.#empty.hidden = entries.length > 0;
  }
}
