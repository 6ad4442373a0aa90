import { fill, h } from "../../core/dom.js";
import { button, iconButton } from "../../core/widgets.js";

/** Says what was just done to memory, or why it wasn't, and offers to take it back. */
export class UndoBar {
  element = h("div", { class: "undo-bar", role: "status" });
  #seat;
  #refresh;
  #returnFocus;

  constructor(seat, { refresh, returnFocus }) {
    this.#seat = seat;
    this.#refresh = refresh;
    this.#returnFocus = returnFocus;
  }

  /** Runs a command that gives a `revision`. A refusal is thrown. */
  async change(action, args, words) {
    const { revision } = await this.#seat.call(action, args);
    const undo = () => {
      this.#dismiss();
      this.#seat.call("cto.undoMemoryChange", { revision }).then(
        () => this.report("Undone."),
        (error) => this.#show(error.message),
      );
    };
    const control = revision && button("Undo", undo, "small");
    await this.report(words, control);
    // The row that had the focus may have left the list.
    if (document.activeElement === document.body) control?.focus({ preventScroll: true });
  }

  async report(words, control) {
    this.#show(words, control);
    await this.#refresh();
  }

  clear() {
    fill(this.element);
  }

  #show(words, control) {
    const dismiss = iconButton("close", "Dismiss", () => this.#dismiss());
    fill(this.element, h("div", {}, h("p", {}, words), control, dismiss));
  }

  #dismiss() {
    this.#returnFocus();
    this.clear();
  }
}
