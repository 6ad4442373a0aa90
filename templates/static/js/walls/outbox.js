import { arrange, h } from "../core/dom.js";
import { DraftCard } from "./draft-card.js";

export const isOpen = ({ status }) => ["held", "approved", "sending"].includes(status);

/** The project's open drafts, from whichever chat. They stay below the thread, so no later message buries one. */
export function outbox(seat, signal) {
  const element = h("section", { class: "outbox", "aria-label": "Held drafts" });
  let cards = new Map();
  function draw() {
    const open = seat.walls.requests.filter(isOpen);
    cards = new Map(open.map(({ id }) => [id, cards.get(id) ?? new DraftCard(seat)]));
    for (const request of open) cards.get(request.id).show(request);
    arrange(
      element,
      [...cards.values()].map((card) => card.element),
    );
    element.hidden = !open.length;
  }
  seat.addEventListener("walls", draw, { signal });
  draw();
  return element;
}
