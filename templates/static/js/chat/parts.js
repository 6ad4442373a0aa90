// What a turn shows besides text. Each part takes its events in either order, since history arrives backwards.

import { fill, h } from "../core/dom.js";
import { tokens, withCode } from "../core/format.js";
import { icon } from "../core/icons.js";
import { callout, fold } from "../core/widgets.js";

const TOOL_STATES = {
  running: ["spinner", "Running"],
  completed: ["check", "Done"],
  drafted: ["shield", "Drafted"],
  failed: ["alert", "Failed"],
  interrupted: ["minus", "Stopped"],
};
/** How the gate's answer begins. "Done" would say that it was sent. */
const HELD_DRAFT = '{"success": true, "status": "held"';
const COMPACTIONS = {
  manual: "Context compacted",
  threshold: "Context compacted as it filled up",
  rotation: "Carried over to a fresh session as the window filled up",
  runtime: "Context compacted by the runtime",
  overflow: "Context compacted to fit the model",
};

export class Reasoning {
  #text = h("div", { class: "reasoning-text" });
  #newest = 0;
  element = fold("Reasoning", this.#text);

  apply({ sequence, event }) {
    if (sequence > this.#newest) this.#text.append(event.text);
    else this.#text.prepend(event.text);
    this.#newest = Math.max(this.#newest, sequence);
  }
}

export class ToolUse {
  #name = h("span", { class: "tool-name" });
  #gist = h("span", { class: "tool-gist" });
  #state = h("span", { class: "tool-state" });
  #input = h("div");
  #output = h("div");
  element = fold([this.#name, this.#gist, this.#state], this.#input, this.#output);
  /** What the page shows of the call's effect, below its row. */
  card = null;
  #cardOf;
  #call;
  #result;

  constructor(cardOf) {
    this.#cardOf = cardOf;
    this.element.classList.add("tool");
    this.#setState("running");
  }

  apply({ event }) {
    this.#name.textContent = event.tool.replace(/^mcp__.+?__/, "");
    this.#name.title = event.tool;
    if (event.type === "tool_call") {
      this.#call = event;
      this.#gist.textContent =
        Object.values(event.args)
          .find((value) => typeof value === "string")
          ?.slice(0, 200) ?? "";
      fill(this.#input, labelled("Input", JSON.stringify(event.args, null, 2)));
    } else {
      this.#result = event;
      fill(this.#output, event.result && labelled("Result", event.result));
      this.#setState(event.result.startsWith(HELD_DRAFT) ? "drafted" : event.status);
    }
    if (this.#call && this.#result?.status === "completed") this.card ??= this.#cardOf?.(this.#call, this.#result);
  }

  #setState(state) {
    const [name, label] = TOOL_STATES[state];
    this.element.dataset.state = state;
    fill(this.#state, icon(name), label);
  }
}

const labelled = (label, text) => [h("p", { class: "hint" }, label), h("pre", { class: "plain", tabIndex: 0 }, text)];

/** A notice. Where several share one, as a turn's retries do, it shows the newest. */
export class Divider {
  element = h("p", { class: "divider" });
  #newest = 0;

  apply({ sequence, event }) {
    if (sequence < this.#newest) return;
    this.#newest = sequence;
    if (event.type === "transcript_erased") {
      return fill(this.element, h("span", {}, `${event.author} had something forgotten`));
    }
    const size = event.preTokens ? ` · was ${tokens(event.preTokens)}` : "";
    // A retry's wait is counted down below the turn, and a fixed figure here would contradict it.
    const message = event.retryAt ? event.message.replace(/ follows in \d+ s/, "") : event.message;
    this.element.classList.toggle("warning", ["attachment_partial", "cap_warning", "images_unseen", "model_fallback", "no_tools"].includes(event.noticeKind));
    fill(this.element, h("span", {}, message ?? `${COMPACTIONS[event.reason]}${size}`));
  }
}

export class Failure {
  element = h("div");
  #waysOut;
  #event;

  constructor(waysOut) {
    this.#waysOut = waysOut;
  }

  apply({ event }) {
    this.#event = event;
  }

  /** Once the chat has moved on, a failure shrinks to a line, which keeps its Retry. */
  set current(current) {
    const { message, errorInfo } = this.#event;
    const text = h("p", {}, withCode(message));
    const kind = errorInfo === "model_not_ready" ? "danger about-the-model" : "danger";
    if (current) fill(this.element, callout(kind, text, h("div", { class: "actions" }, this.#waysOut(errorInfo))));
    else fill(this.element, h("div", { class: "past-failure" }, icon("alert"), text, this.#waysOut(errorInfo)));
  }
}
