import { serverNow } from "../core/clock.js";
import { h, setText } from "../core/dom.js";
import { Outcome, button } from "../core/widgets.js";

const LONG_SILENCE_MS = 120_000;
const RECOVERIES = [
  ["wait", "Keep waiting", "Leave it running"],
  ["nudge", "Nudge", "Ask the model where it is"],
  ["retry_same_runtime", "Stop and continue", "Stop this turn, and carry on in a new one"],
  ["restart_resume", "Restart the runtime", "Stop this turn, and carry on in a fresh process"],
];

/** What an open turn is doing, in words: working, counting down to a retry, or silent for long. */
export class Activity {
  #dots = h("span", { class: "working", "aria-hidden": "true" }, h("i"), h("i"), h("i"));
  #words = h("span");
  #ways = h("div", { class: "actions", role: "group", "aria-label": "Ways to go on", hidden: true });
  element = h("div", { class: "activity" }, h("p", {}, this.#dots, this.#words), this.#ways);
  #state;
  #handledAt = 0;

  /** Without `recover(action)`, the reader may only watch. */
  constructor(recover) {
    if (!recover) return;
    const outcome = new Outcome();
    const choose = async (action) => {
      await recover(action);
      this.#handledAt = serverNow();
      this.tick();
    };
    const way = ([action, label, title]) =>
      Object.assign(
        button(label, () => outcome.of(() => choose(action)), "small"),
        { title },
      );
    this.#ways.append(...RECOVERIES.map(way), outcome.element);
  }

  /** Takes the usual `words`, the turn's `latest` envelope, whether it is `running`, and whether it `awaitsPerson`. */
  show(state) {
    this.#state = state;
    this.tick();
  }

  tick() {
    const { words, latest, running, awaitsPerson } = this.#state;
    const untilRetry = Date.parse(latest?.event.retryAt) - serverNow();
    const silence = serverNow() - Math.max(Date.parse(latest?.timestamp), this.#handledAt);
    const silent = running && !awaitsPerson && !(untilRetry > 0) && silence >= LONG_SILENCE_MS;
    this.#dots.hidden = awaitsPerson;
    this.#ways.hidden = !silent;
    if (awaitsPerson) setText(this.#words, "Waiting for an answer");
    else if (untilRetry > 0) setText(this.#words, `Trying again in ${Math.ceil(untilRetry / 1000)} s`);
    else if (silent) setText(this.#words, `Nothing new for ${Math.floor(silence / 60_000)} minutes`);
    else setText(this.#words, words);
  }
}
