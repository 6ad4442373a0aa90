import { arrange, h } from "../core/dom.js";
import { Answer } from "./answer.js";
import { Card } from "./cards/card.js";
import { Message } from "./message.js";
import { Divider, Failure, Reasoning, ToolUse } from "./parts.js";
import { Recalled } from "./recalled.js";
import { Reply } from "./reply.js";

const AFTER_ALL_OTHERS = 2 ** 40;
/** The states of a message that has yet to run, in the order in which they are shown. */
const WAITING = ["delivered", "dispatched", "queued", "held", "unprocessed"];
/** These can come alone, or long after the rest of their turn, so they do not show that a turn is open. */
const LONE_EVENTS = ["context_compact", "system_notice", "error", "pending_input_resolved", "transcript_erased"];

/** A message and its reply, or a lone notice. Events may come in either order: the highest sequence wins. */
export class Turn {
  element = h("div", { class: "turn" });
  conversational = false;
  latest = null;
  done = null;
  refused = false;
  #host;
  #reply;
  #message = null;
  #parts = new Map();
  #discarded = new Set();
  #first = null;
  #status = null;
  #started = null;
  #isLast = false;
  #stale = true;

  /**
   * The host gives `assistant`, `recalledItem`, `toolCard`, `proofUrl` and, for those who may act, `call`, `retry` and
   * `openModelSettings`.
   */
  constructor(id, host) {
    this.id = id;
    this.#host = host;
    this.#reply = new Reply(this, host);
  }

  get message() {
    return this.#message?.event;
  }

  get origin() {
    return this.message?.origin;
  }

  get delivery() {
    return this.message?.deliveryState ?? "delivered";
  }

  get status() {
    return this.#status?.event;
  }

  get startedAt() {
    return (this.#started ?? this.#first).timestamp;
  }

  /** It runs, or will with no one's help. */
  get open() {
    return this.conversational && !this.done && ["delivered", "dispatched", "queued"].includes(this.delivery);
  }

  /** A message that the model read mid-turn is shown in that turn instead. */
  get visible() {
    if (this.#message) return this.delivery !== "inline";
    return Boolean(this.#status) || [...this.#parts.values()].some(({ part }) => !part.element.hidden);
  }

  /** Turns are shown in the order in which they ran, with those that still wait at the end. */
  get position() {
    if (this.#started) return this.#started.sequence;
    const rank = this.#message && !this.done ? WAITING.indexOf(this.delivery) + 1 : 0;
    return this.#first.sequence + rank * AFTER_ALL_OTHERS;
  }

  get answers() {
    return this.#partsOf(Answer).filter((answer) => !this.#isDiscarded(answer));
  }

  get pendingCards() {
    return this.#partsOf(Card).filter((card) => card.pending);
  }

  /** Whether nothing has run since, nor is about to carry it on. */
  get isLast() {
    return this.#isLast;
  }

  set isLast(isLast) {
    this.#stale ||= isLast !== this.#isLast;
    this.#isLast = isLast;
  }

  /** The message that begins at this sequence or, for a later one, the reply. */
  elementAt(sequence) {
    const replied = this.#reply.element.parentNode && (sequence > this.#first.sequence || !this.#message);
    return replied ? this.#reply.element : this.#message?.element;
  }

  /** A message that the model read in the middle of this turn. */
  steerElement(steerId) {
    return this.#partsOf(Message).find((message) => message.event.steerId === steerId)?.element;
  }

  apply(envelope) {
    const { sequence, event } = envelope;
    if (!(this.#first?.sequence < sequence)) this.#first = envelope;
    if (!(this.latest?.sequence > sequence)) this.latest = envelope;
    if (!LONE_EVENTS.includes(event.type)) this.conversational = true;
    if (event.errorInfo === "answer_refused") this.refused = true;
    for (const itemId of event.discardedItems ?? []) this.#discarded.add(itemId);
    if (event.type === "user_message" && event.steerId === this.id) {
      (this.#message ??= new Message(this.#host)).apply(envelope);
    } else if (event.type === "status") {
      if (!(this.#status?.sequence > sequence)) this.#status = envelope;
      if (event.turnStatus === "started") this.#started = envelope;
    } else if (event.type === "done") {
      this.done = event;
    } else {
      const part = this.#partFor(event, sequence);
      part?.apply(envelope);
      if (!(part instanceof Card || part?.card || event.discardedItems?.length)) return;
    }
    this.#stale = true;
  }

  render(rendered, options) {
    this.#first ??= { sequence: rendered.sequence };
    this.#partFor({ type: "text", itemId: rendered.itemId }, rendered.sequence).render(rendered, options);
  }

  /** Brings the frame up to date, once for a whole batch of events. */
  draw({ force = false } = {}) {
    if (this.#stale || force) {
      this.#stale = false;
      for (const card of this.#partsOf(Card)) card.turnEnded = Boolean(this.done);
      for (const failure of this.#partsOf(Failure)) failure.current = this.#isLast || !this.conversational;
      for (const answer of this.#partsOf(Answer)) answer.element.classList.toggle("discarded", this.#isDiscarded(answer));
      const replied = this.delivery === "delivered";
      if (replied) this.#reply.draw(this.#shownParts().flatMap((part) => [part.element, part.card ?? []].flat()));
      arrange(this.element, [this.#message?.element, replied && this.#reply.element].filter(Boolean));
    }
    this.tick();
  }

  tick() {
    if (this.open) this.#reply.tick();
  }

  /** Whether this text broke off, and a retry replaced it. */
  #isDiscarded(answer) {
    return [...this.#discarded].some((itemId) => this.#parts.get(`text ${itemId}`)?.part === answer);
  }

  #partFor(event, sequence) {
    const [key, create] = this.#kindOf(event, sequence) ?? [];
    if (!key) return null;
    const entry = this.#parts.get(key) ?? { part: create(), itemId: event.itemId, sequence: Infinity };
    if (sequence < entry.sequence) {
      entry.sequence = sequence;
      this.#parts.set(key, entry);
      this.#stale = true;
    }
    return entry.part;
  }

  #kindOf({ type, itemId, noticeKind, message }, sequence) {
    switch (type) {
      case "text":
        return [`text ${itemId}`, () => new Answer()];
      case "reasoning":
        return [`reasoning ${itemId}`, () => new Reasoning()];
      case "tool_call":
      case "tool_result":
        return [`tool ${itemId}`, () => new ToolUse(this.#host.toolCard)];
      case "approval_request":
      case "question_request":
      case "pending_input_resolved":
        return [`card ${itemId}`, () => new Card(this.#host.call)];
      case "user_message":
        return [sequence, () => new Message({ proofUrl: this.#host.proofUrl })];
      case "memory_recalled":
        return ["recalled", () => new Recalled(this.#host.recalledItem)];
      case "transcript_erased":
      case "context_compact":
      case "system_notice":
        if (noticeKind === "cap_reached") return null; // the message's own state says so, for as long as it is true
        return [noticeKind === "retry" ? "retry" : sequence, () => new Divider()];
      case "error":
        return [`error ${message}`, () => new Failure((errorInfo) => this.#reply.waysOut(errorInfo))];
      default:
        return null;
    }
  }

  #entries() {
    return [...this.#parts.values()].sort((a, b) => a.sequence - b.sequence);
  }

  #partsOf(kind) {
    return this.#entries()
      .map((entry) => entry.part)
      .filter((part) => part instanceof kind);
  }

  #shownParts() {
    return this.#entries()
      .filter(
        ({ part, itemId }) => !(part instanceof ToolUse && this.#parts.get(`card ${itemId}`)?.part.replacesToolRow),
      )
      .map((entry) => entry.part);
  }
}
