import { fill, h, setText } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button } from "../core/widgets.js";

const UNDO_MS = 8000;

/** Above the composer: how many messages are queued, the stop that clears them, and the way to undo that. */
export class QueueBar {
  #count = h("span");
  #queue = h("div", { class: "dock-bar", hidden: true }, this.#count);
  #undo = h("div", { role: "status" });
  element = h("div", {}, this.#queue, this.#undo);
  #options;
  #expiry;

  /** Takes `call(action, args)`, `returnFocus()`, and `report(action)`, which runs an action and shows its failure. */
  constructor(options) {
    this.#options = options;
    this.#queue.append(button("Stop and clear", () => this.stop("stop_and_clear"), "small"));
  }

  show({ queued, blocked }) {
    this.#queue.hidden = !queued;
    setText(this.#count, `${counted(queued, "message")} queued${blocked ? " until the card above is answered" : ""}`);
  }

  stop(mode) {
    return this.#options.report(async () => {
      const hadFocus = this.element.contains(document.activeElement);
      const { cancelledCount, recoveryId } = await this.#options.call("chat.interrupt", { mode });
      if (!recoveryId) return;
      const undo = button("Undo", () => this.#restore(recoveryId), "small");
      const news = h("span", {}, `Stopped, and cancelled ${counted(cancelledCount, "queued message")}.`);
      const bar = h("div", { class: "dock-bar expiring" }, news, undo);
      bar.style.setProperty("--life", `${UNDO_MS}ms`);
      fill(this.#undo, bar);
      if (hadFocus) undo.focus();
      clearTimeout(this.#expiry);
      this.#expiry = setTimeout(() => this.#dropUndo(), UNDO_MS);
    });
  }

  #restore(recoveryId) {
    this.#dropUndo();
    this.#options.report(async () => void (await this.#options.call("chat.restoreCancelledQueue", { recoveryId })));
  }

  #dropUndo() {
    clearTimeout(this.#expiry);
    if (this.#undo.contains(document.activeElement)) this.#options.returnFocus();
    fill(this.#undo);
  }
}
