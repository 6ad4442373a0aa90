import { arrange, fill, h } from "../core/dom.js";
import { modelName, timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { button, copyButton, iconButton, initial } from "../core/widgets.js";
import { Answer } from "./answer.js";
import { Approval, Divider, Failure, Reasoning, ToolUse } from "./parts.js";

const AFTER_ALL_OTHERS = 2 ** 40;
const DELIVERY = { queued: "Queued", failed: "Cancelled" };

/** A message and its reply, or a lone notice. Events may come in either order: the highest sequence wins. */
export class Turn {
  #question = h("article", { class: "message from-person", hidden: true });
  #reply = h("article", { class: "message from-model", hidden: true });
  #avatar = h("div", { class: "message-avatar" });
  #byline = h("header", { class: "byline" });
  #body = h("div", { class: "parts" });
  #footer = h("footer", { class: "message-footer" });
  element = h("div", { class: "turn" }, this.#question, this.#reply);

  #host;
  #parts = new Map();
  #first = null;
  #message = null;
  #status = null;
  #started = null;
  #conversational = false;
  #stale = true;
  ending = null;

  /** The host gives `assistant()`, and for those who may act, `retry`, `decide` and `openModelSettings`. */
  constructor(host) {
    this.#host = host;
    this.#reply.append(this.#avatar, this.#byline, this.#body, this.#footer);
  }

  get open() {
    return this.#conversational && !this.ending;
  }

  /** Turns are shown in the order in which they ran, with those that still wait at the end. */
  get position() {
    if (this.#started) return this.#started.sequence;
    return this.#first.sequence + (this.open && !this.#parts.size ? AFTER_ALL_OTHERS : 0);
  }

  get answers() {
    return this.#sortedParts().filter((part) => part instanceof Answer);
  }

  apply(envelope) {
    const { sequence, event } = envelope;
    const newer = (known) => (known?.sequence > sequence ? known : envelope);
    if (!(this.#first?.sequence < sequence)) this.#first = envelope;
    if (!["context_compact", "system_notice", "error"].includes(event.type)) this.#conversational = true;
    if (event.type === "user_message") {
      this.#message = newer(this.#message);
      this.#drawQuestion();
    } else if (event.type === "status") {
      this.#status = newer(this.#status);
      if (event.turnStatus === "started") this.#started = envelope;
    } else if (event.type === "done") {
      this.ending = event.status;
    } else {
      this.#partFor(event, sequence)?.apply(envelope);
      return;
    }
    this.#stale = true;
  }

  render(rendered, options) {
    this.#first ??= { sequence: rendered.sequence };
    this.#partFor({ type: "text", itemId: rendered.itemId }, rendered.sequence).render(rendered, options);
  }

  /** Brings the reply's frame up to date, once for a whole batch of events. */
  draw({ force = false } = {}) {
    if (!this.#stale && !force) return;
    this.#stale = false;
    arrange(
      this.#body,
      this.#sortedParts().map((part) => part.element),
    );
    const cancelled = this.#message?.event.deliveryState === "failed";
    const queued = this.#message?.event.deliveryState === "queued";
    this.#reply.hidden = cancelled || queued;
    this.#reply.classList.toggle("notice", !this.#conversational);
    if (!this.#conversational) return;
    const { name, avatar } = this.#host.assistant();
    const { model, provider } = this.#status?.event ?? {};
    const { timestamp } = this.#started ?? this.#first;
    fill(this.#avatar, avatar);
    fill(
      this.#byline,
      h("strong", {}, name),
      timestamp && timeElement(timestamp),
      model && h("span", { class: "model", title: `${model} (${provider})` }, modelName(model)),
    );
    fill(this.#footer, this.open ? working() : this.#closingRow());
  }

  #closingRow() {
    const source = () => this.answers.map((answer) => answer.source).join("\n\n");
    const canRetry = this.#host.retry && this.#message && this.ending !== "failed";
    return [
      this.ending === "interrupted" && h("span", { class: "tag" }, "Interrupted"),
      this.answers.length > 0 && copyButton("Copy answer", source),
      canRetry && iconButton("retry", "Retry", () => this.#retry()),
    ];
  }

  #retry() {
    if (this.#message) this.#host.retry(this.#message.event, this.ending);
  }

  #drawQuestion() {
    const { text, author, origin, deliveryState } = this.#message.event;
    const opening = origin === "opening";
    this.#question.hidden = false;
    this.#question.dataset.delivery = deliveryState;
    this.#question.classList.toggle("opening", opening);
    fill(
      this.#question,
      h(
        "div",
        { class: "message-avatar" },
        opening ? h("span", { class: "avatar neutral" }, icon("spark")) : initial(author),
      ),
      h(
        "header",
        { class: "byline" },
        h("strong", {}, opening ? "Opening turn" : author),
        timeElement(this.#first.timestamp),
        opening && h("span", {}, `sent for ${author}`),
        DELIVERY[deliveryState] && h("span", { class: "tag" }, DELIVERY[deliveryState]),
        copyButton("Copy message", () => text),
      ),
      h("div", { class: "bubble", dir: "auto" }, text),
    );
  }

  #partFor(event, sequence) {
    const [key, create] = this.#kindOf(event, sequence) ?? [];
    if (!key) return null;
    const entry = this.#parts.get(key) ?? { part: create(), sequence: Infinity };
    if (sequence < entry.sequence) {
      entry.sequence = sequence;
      this.#parts.set(key, entry);
      this.#stale = true;
    }
    return entry.part;
  }

  #kindOf({ type, itemId }, sequence) {
    switch (type) {
      case "text":
        return [`text ${itemId}`, () => new Answer()];
      case "reasoning":
        return [`reasoning ${itemId}`, () => new Reasoning()];
      case "tool_call":
      case "tool_result":
        return [`tool ${itemId}`, () => new ToolUse()];
      case "approval_request":
      case "pending_input_resolved":
        return [`approval ${itemId}`, () => new Approval(itemId, this.#host.decide)];
      case "context_compact":
      case "system_notice":
        return [sequence, () => new Divider()];
      case "error":
        return [sequence, () => new Failure((errorInfo) => this.#waysOut(errorInfo))];
      default:
        return null;
    }
  }

  #waysOut(errorInfo) {
    const { retry, openModelSettings } = this.#host;
    return [
      openModelSettings && errorInfo === "model_not_ready" && button("Open model settings", openModelSettings),
      retry && this.#conversational && button("Retry", () => this.#retry()),
    ];
  }

  #sortedParts() {
    return [...this.#parts.values()].sort((a, b) => a.sequence - b.sequence).map((entry) => entry.part);
  }
}

const working = () => h("span", { class: "working", role: "img", "aria-label": "Working" }, h("i"), h("i"), h("i"));
