import { arrange, h, setText } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button } from "../core/widgets.js";
import { DraftCard } from "./draft-card.js";
import { keptEdit } from "./draft-editor.js";
import { isOpen } from "./status.js";

const SETTLE_MS = 600;

/** The project's open drafts, from whichever chat. They stay below the thread, so no later message buries one. */
export class Outbox {
  element = h("section", { class: "outbox", "aria-label": "Held drafts", hidden: true });
  #seat;
  #cards = new Map();
  #count = h("span");
  #toggle = button("", () => (this.#folded ? this.unfold().focus() : this.#foldNow()), "small");
  #bar = h("div", { class: "dock-bar" }, this.#count, this.#toggle);
  #returnFocus;
  #only;
  #folded = false;
  #hashes = "";
  #settling;

  /** `only(request)` narrows it to some of them. */
  constructor(seat, { signal, returnFocus, only = () => true }) {
    this.#only = only;
    this.#returnFocus = returnFocus;
    this.#seat = seat;
    seat.addEventListener("walls", () => this.#draw(), { signal });
  }

  /** To one line, for when the conversation goes on. */
  fold() {
    if (!this.element.contains(document.activeElement)) this.#foldNow();
  }

  has(id) {
    return this.#cards.has(id);
  }

  /** Gives that draft's card, or the first, if there is one. */
  unfold(id) {
    this.#folded = false;
    this.#draw();
    return this.#cards.get(id)?.element ?? this.element.querySelector(".draft");
  }

  #foldNow() {
    this.#folded = true;
    this.#draw();
  }

  #draw() {
    const known = this.#cards;
    const stays = (each) => isOpen(each) || (known.get(each.id)?.lingers ?? keptEdit(each));
    const shown = this.#seat.walls.requests.filter(this.#only).filter(stays);
    if (shown.some(({ id }) => !known.has(id))) this.#folded = false;
    this.#cards = new Map(shown.map(({ id }) => [id, known.get(id) ?? new DraftCard(this.#seat, () => this.#draw())]));
    for (const request of shown) this.#cards.get(request.id).show(request);
    const [held, open] = [shown.filter(({ status }) => status === "held").length, shown.filter(isOpen).length];
    const counts = [(held || !open) && `${counted(held, "draft")} waiting for a yes`, open > held && `${open - held} under way`];
    setText(this.#count, counts.filter(Boolean).join(", "));
    setText(this.#toggle, this.#folded ? "Review" : "Fold");
    const cards = this.#folded ? [] : [...this.#cards.values()].map((card) => card.element);
    const hadFocus = this.element.contains(document.activeElement);
    arrange(this.element, shown.length && cards.length !== 1 ? [...cards, this.#bar] : cards);
    this.element.hidden = !shown.length;
    if (hadFocus && !this.element.contains(document.activeElement)) this.#returnFocus();
    this.#settle(shown.map(({ payloadHash }) => payloadHash).join());
  }

  /** Another draft's Approve may have just moved under a finger that was on its way. */
  #settle(hashes) {
    if (hashes === this.#hashes) return;
    this.#hashes = hashes;
    this.element.classList.add("settling");
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => this.element.classList.remove("settling"), SETTLE_MS);
  }
}
