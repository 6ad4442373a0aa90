import { arrange, h, region } from "../core/dom.js";
import { withGitOutput } from "../core/git-output.js";
import { withoutMarkdown } from "../core/plain-text.js";
import { button, hint } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";

const [PAGE, MOST] = [50, 1000];

/** What a panel is for, with its main control. */
export const intro = (text, ...controls) => h("div", { class: "panel-intro" }, hint(text), h("div", { class: "actions" }, controls));

/** For the buttons of many rows that share one outcome, so that none has to wait for another. */
export const runner = (change, outcome) => (action, args, done) =>
  change(action, args).then(
    () => outcome.show(done),
    (error) => outcome.fail(error),
  );

export const chatLink = (seat, chat, label, place) => link(workUrl(seat.project.id, { chat, ...place }), label);

export const meta = (...facts) =>
  h(
    "p",
    { class: "meta" },
    facts.map((each) => each && (each instanceof Node ? each : h("span", {}, each))),
  );

export const words = (text, kind = "") => text && h("p", { class: `words ${kind}`, dir: "auto" }, kind === "trouble" ? withGitOutput(text) : withoutMarkdown(text));

export const row = (title, details, ...controls) => [
  h("div", { class: "about" }, h("strong", { dir: "auto" }, title instanceof Node ? title : withoutMarkdown(title)), details),
  h("div", { class: "actions" }, controls),
];

/** A row is drawn again only when it has changed, so the focus and open folds in the others stay. */
export class Rows {
  limit = PAGE;
  #list;
  #empty;
  #more;
  #draw;
  #rows = new Map();

  constructor({ label, empty, draw, refresh }) {
    const showMore = () => {
      this.limit = Math.min(this.limit + PAGE, MOST);
      refresh();
    };
    this.#list = h("ul", { class: "people ledger", "aria-label": label });
    this.#empty = h("p", { class: "nothing-yet", hidden: true }, empty);
    this.#more = Object.assign(button("Show more", showMore, "small"), { hidden: true });
    this.#draw = draw;
    this.element = h("div", { class: "stack tight" }, this.#list, this.#empty, this.#more);
  }

  show(entries, total = entries.length) {
    const keyOf = (entry) => entry.id ?? entry.sessionId;
    this.#rows = new Map(entries.map((entry) => [keyOf(entry), this.#rows.get(keyOf(entry)) ?? region("li")]));
    for (const entry of entries) this.#rows.get(keyOf(entry)).show(entry, () => this.#draw(entry));
    arrange(
      this.#list,
      [...this.#rows.values()].map(({ element }) => element),
    );
    this.#empty.hidden = entries.length > 0;
    this.#more.hidden = total <= entries.length || this.limit === MOST;
  }
}
