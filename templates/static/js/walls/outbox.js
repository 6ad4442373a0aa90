import { arrange, h, setText } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button } from "../core/widgets.js";
import { DraftCard } from "./draft-card.js";

const SETTLE_MS = 600;

export const isOpen = ({ status }) => ["held", "approved", "sending"].includes(status);

/** The project's open drafts, from whichever chat. They stay below the thread, so no later message buries one. */
export class Outbox {
  element = h("section", { class: "outbox", "aria-label": "Held drafts", hidden: true });
  #seat;
  #cards = new Map();
  #count = h("span");
  #bar = h(
    "div",
    { class: "dock-bar" },
    this.#count,
    button("Review", () => this.unfold().focus(), "small"),
  );
  #folded = false;
  #hashes = "";
  #settling;

  constructor(seat, signal) {
    this.#seat = seat;
    seat.addEventListener("walls", () => this.#draw(), { signal });
  }

  /** To one line, for when the conversation goes on. */
  fold() {
    this.#folded = !this.element.contains(document.activeElement);
    this.#draw();
  }

  /** Gives the first card, if there is one. */
  unfold() {
    this.#folded = false;
    this.#draw();
    return this.element.firstElementChild;
  }

  #draw() {
    const [open, known] = [this.#seat.walls.requests.filter(isOpen), this.#cards];
    if (open.some(({ id }) => !known.has(id))) this.#folded = false;
    this.#cards = new Map(open.map(({ id }) => [id, known.get(id) ?? new DraftCard(this.#seat)]));
    for (const request of open) this.#cards.get(request.id).show(request);
    setText(this.#count, `${counted(open.length, "draft")} waiting for a yes`);
    const folded = this.#folded && open.length > 0;
    arrange(this.element, folded ? [this.#bar] : [...this.#cards.values()].map((card) => card.element));
    this.element.hidden = !open.length;
    this.#settle(open.map(({ payloadHash }) => payloadHash).join());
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
