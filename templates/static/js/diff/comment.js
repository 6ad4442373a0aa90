import { revealed } from "../chat/cards/call-detail.js";
import { h, isComposing, setText } from "../core/dom.js";
import { button, iconButton } from "../core/widgets.js";

/** @typedef {import("./drafts.js").Draft} Draft */

const LONGEST_COMMENT = 10_000;

/** @param {{ side: string, line: number }} place */
export const lineName = ({ side, line }) => `${side === "before" ? "old line" : "line"} ${line}`;

/** An unsent comment, which can always be edited. */
export class CommentView {
  #state = h("span", { class: "hint" });
  #quote;
  #place;
  #field;
  #drafts;
  #draft;

  /**
   * @param {import("./drafts.js").Drafts} drafts
   * @param {Draft} draft
   */
  constructor(drafts, draft) {
    const label = `Comment on ${lineName(draft)} of ${draft.path}`;
    this.#drafts = drafts;
    this.#draft = draft;
    this.#place = h("strong", {});
    this.#quote = h("code", { class: "quoted-line" }, revealed(draft.quote.trim()) || " ");
    this.#field = h("textarea", { rows: 2, dir: "auto", maxLength: LONGEST_COMMENT, placeholder: "What should change here?", "aria-label": label });
    this.#field.addEventListener("input", () => drafts.write(draft.id, this.#field.value));
    this.#field.addEventListener("focus", () => this.element.classList.add("is-editing"));
    this.#field.addEventListener("keydown", (event) => this.#onKey(event));
    this.element = h(
      "div",
      { class: "line-note comment field" },
      h("header", {}, this.#place, this.#state, iconButton("trash", "Delete this comment", () => this.#leave({ removing: true }))),
      this.#quote,
      this.#field,
      h("div", { class: "actions" }, button("Done", () => this.#leave({ removing: false }), "small")),
    );
  }

  /**
   * @param {Draft} draft
   * @param {"line" | "outdated" | "list"} where Away from its line, it quotes the line.
   */
  show(draft, where) {
    if (this.#field.value !== draft.text) this.#field.value = draft.text;
    this.#quote.hidden = where === "line";
    const place = { line: "Your comment", outdated: `Your comment on ${lineName(draft)}`, list: `${revealed(draft.path)}, ${lineName(draft)}` };
    setText(this.#place, place[where]);
    const state = { line: "Not sent yet", outdated: "Of an earlier version. Not sent yet", list: "" }[where];
    setText(this.#state, this.#drafts.isKept ? state : "This browser can’t keep it, so a reload would lose it");
  }

  focus() {
    this.#field.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isDone = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (!isDone || isComposing(event) || this.element.closest("dialog")) return;
    event.preventDefault();
    this.#leave({ removing: false });
  }

  /**
   * Gives the focus back to the line, or else to what holds the comment.
   * @param {{ removing: boolean }} how
   */
  #leave({ removing }) {
    let row = this.element.previousElementSibling;
    while (row?.matches(".line-note")) row = row.previousElementSibling;
    const line = row?.matches(".line") ? row : row?.querySelector(`[data-column="${this.#draft.side}"]`);
    const target = line ?? this.element.parentElement?.closest("[tabindex]");
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    this.element.classList.remove("is-editing");
    if (removing || !this.#field.value.trim()) this.#drafts.remove(this.#draft.id);
  }
}
