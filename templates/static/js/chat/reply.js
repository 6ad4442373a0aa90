import { arrange, fill, h } from "../core/dom.js";
import { compact, cost, modelName, timeElement } from "../core/format.js";
import { Outcome, button, copyButton, iconButton } from "../core/widgets.js";
import { Activity } from "./activity.js";

/** The frame around what the model did in a turn: who answers, and below it the progress or the cost and ways on. */
export class Reply {
  #avatar = h("div", { class: "message-avatar" });
  #byline = h("header", { class: "byline" });
  #body = h("div", { class: "parts" });
  #footer = h("footer", { class: "message-footer" });
  element = h("article", { class: "message from-model" }, this.#avatar, this.#byline, this.#body, this.#footer);
  #turn;
  #host;
  #activity = null;

  constructor(turn, host) {
    this.#turn = turn;
    this.#host = host;
  }

  draw(elements) {
    const turn = this.#turn;
    arrange(this.#body, elements);
    this.element.classList.toggle("notice", !turn.conversational);
    if (!turn.conversational) return;
    const { name, avatar } = this.#host.assistant();
    const { model, provider } = turn.status ?? {};
    fill(this.#avatar, avatar);
    fill(
      this.#byline,
      h("strong", {}, name),
      turn.startedAt && timeElement(turn.startedAt),
      model && h("span", { class: "model", title: `${model} (${provider})` }, modelName(model)),
    );
    if (turn.done) {
      this.#activity = null;
      fill(this.#footer, this.#closingRow());
    } else {
      this.#activity ??= new Activity(this.#host.call && ((action) => this.#recover(action)));
      arrange(this.#footer, [this.#activity.element]);
    }
  }

  tick() {
    const { origin, status, answers, latest, pendingCards } = this.#turn;
    const firstRead = origin === "opening" && !answers.length;
    const before = this.#host.whyNotStarted?.() ?? "Starting…";
    const words = firstRead ? "Starting the model and reading the project…" : status ? "Working…" : before;
    this.#activity?.show({ words, latest, running: Boolean(status), awaitsPerson: pendingCards.length > 0 });
  }

  /** The buttons of a failure. Once the chat has moved on only Retry is left, and it sends the message again. */
  waysOut(errorInfo) {
    const { openModelSettings, retry } = this.#host;
    const { origin, isLast, conversational } = this.#turn;
    const current = isLast || !conversational;
    const aboutTheModel = current && ["model_not_ready", "quota_exhausted"].includes(errorInfo);
    const retriable = retry && (["", "schedule"].includes(origin) || (current && origin === "opening"));
    const outcome = new Outcome();
    const tryAgain = () =>
      current && origin !== "opening" && this.#usedTools && !this.#turn.refused
        ? outcome.of(() => this.#recover("retry_same_runtime"))
        : retry(this.#turn.message);
    return [
      openModelSettings && aboutTheModel && button("Open model settings", openModelSettings),
      retriable && [button("Retry", tryAgain, current ? undefined : "small quiet"), outcome.element],
    ];
  }

  /** If so, an unfinished turn is carried on, since sending its message again would repeat its calls. */
  get #usedTools() {
    return Boolean(this.#body.querySelector(":scope > .tool"));
  }

  #closingRow() {
    const { done, answers, origin, message, isLast, pendingCards } = this.#turn;
    const { call, retry } = this.#host;
    const failed = done.status === "failed";
    // A failed opening turn is still due, so carrying it on would make it happen twice.
    const continuable =
      isLast && done.status !== "completed" && !pendingCards.length && !(failed && origin === "opening") && !this.#turn.refused;
    const resendable = done.status === "completed" || (!failed && !this.#usedTools);
    const outcome = new Outcome();
    const carryOn = () => outcome.of(() => this.#recover("retry_same_runtime"));
    return [
      done.status === "interrupted" && h("span", { class: "tag" }, "Interrupted"),
      call && continuable && [button("Continue", carryOn, "small"), outcome.element],
      answers.length > 0 && copyButton("Copy answer", () => answers.map((answer) => answer.source).join("\n\n")),
      retry && origin === "" && resendable && iconButton("retry", "Retry", () => retry(message)),
      (done.usage || answers.length > 0) && h("span", { class: "spent" }, spent(done)),
    ];
  }

  async #recover(action) {
    await this.#host.call("chat.recoverTurn", { turnId: this.#turn.id, action });
  }
}

/** Turns from before costs were recorded have none. */
function spent({ usage, usageEstimated, costUsd = null }) {
  if (!usage) return costUsd === null ? "Cost unknown" : cost(costUsd);
  const counts = `${compact(usage.inputTokens)} tokens in, ${compact(usage.outputTokens)} out`;
  return `${counts} · ${costUsd === null ? "cost unknown" : cost(costUsd)}${usageEstimated ? " · estimated" : ""}`;
}
