import { arrange, h } from "../core/dom.js";
import { Turn } from "./turn.js";

const MOST_EVENTS = 60_000;
const MOST_BYTES = 32 * 1024 * 1024;

/** An unbroken run of a chat's events, shown as turns. It grows at both ends. */
export class Timeline {
  element = h("div", { class: "turns" });
  oldest = null;
  newest = null;
  #host;
  #turns = new Map();
  #open = new Set();
  #bytes = 0;

  constructor(host) {
    this.#host = host;
  }

  get busy() {
    return this.#open.size > 0;
  }

  get full() {
    return this.newest - this.oldest + 1 >= MOST_EVENTS || this.#bytes >= MOST_BYTES;
  }

  /** Where to resume. A link can drop between a delta and its rendering, and then that delta is asked for again. */
  get resumeAfter() {
    if (this.newest === null) return undefined;
    const answers = [...this.#turns.values()].flatMap((turn) => turn.answers);
    return answers.reduce((after, answer) => Math.min(after, (answer.unrenderedSequence ?? Infinity) - 1), this.newest);
  }

  append(envelopes, rendered = []) {
    const unseen = envelopes.filter((envelope) => envelope.sequence > (this.newest ?? 0));
    this.oldest ??= unseen[0]?.sequence ?? null;
    this.newest = unseen.at(-1)?.sequence ?? this.newest;
    this.#take(unseen, rendered, { live: true });
  }

  prepend(envelopes, rendered) {
    const unseen = envelopes.filter((envelope) => envelope.sequence < this.oldest);
    this.oldest = unseen[0]?.sequence ?? this.oldest;
    this.#take(unseen.reverse(), rendered, { live: false });
  }

  clear() {
    this.#turns.clear();
    this.#open.clear();
    this.#bytes = 0;
    this.oldest = this.newest = null;
    this.element.replaceChildren();
  }

  redraw() {
    for (const turn of this.#turns.values()) turn.draw({ force: true });
  }

  #take(envelopes, rendered, options) {
    const positionsBefore = new Map();
    const touch = (turnId) => {
      const known = this.#turns.get(turnId);
      const turn = known ?? new Turn(this.#host);
      this.#turns.set(turnId, turn);
      if (!positionsBefore.has(turn)) positionsBefore.set(turn, known?.position);
      return turn;
    };
    // Rendered answers come first: they are whole, so the deltas that they include are then passed over.
    for (const answer of rendered) touch(answer.turnId).render(answer, options);
    for (const envelope of envelopes) {
      touch(envelope.event.turnId).apply(envelope);
      this.#bytes += JSON.stringify(envelope).length;
    }
    for (const turn of positionsBefore.keys()) {
      turn.draw();
      if (turn.open) this.#open.add(turn);
      else this.#open.delete(turn);
    }
    if ([...positionsBefore].some(([turn, position]) => turn.position !== position)) {
      const turns = [...this.#turns.values()].sort((a, b) => a.position - b.position);
      arrange(
        this.element,
        turns.map((turn) => turn.element),
      );
    }
  }
}
