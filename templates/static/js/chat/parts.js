// What a turn shows besides text. Each part takes its events in either order, since history arrives backwards.

import { fill, h } from "../core/dom.js";
import { tokens, withCode } from "../core/format.js";
import { icon } from "../core/icons.js";
import { Outcome, button, callout, fold } from "../core/widgets.js";

const TOOL_STATES = {
  running: ["spinner", "Running"],
  completed: ["check", "Done"],
  failed: ["alert", "Failed"],
  interrupted: ["minus", "Stopped"],
};
const RESOLUTIONS = { accepted: "Allowed", declined: "Declined", cancelled: "No longer needed" };
const COMPACTIONS = {
  manual: "Context compacted",
  threshold: "Context compacted as it filled up",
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

  constructor() {
    this.element.classList.add("tool");
    this.#setState("running");
  }

  apply({ event }) {
    this.#name.textContent = event.tool.replace(/^mcp__.+?__/, "");
    this.#name.title = event.tool;
    if (event.type === "tool_call") {
      this.#gist.textContent =
        Object.values(event.args)
          .find((value) => typeof value === "string")
          ?.slice(0, 200) ?? "";
      fill(this.#input, labelled("Input", JSON.stringify(event.args, null, 2)));
    } else {
      fill(this.#output, event.result && labelled("Result", event.result));
      this.#setState(event.status);
    }
  }

  #setState(state) {
    const [name, label] = TOOL_STATES[state];
    this.element.dataset.state = state;
    fill(this.#state, icon(name), label);
  }
}

const labelled = (label, text) => [h("p", { class: "hint" }, label), h("pre", { class: "plain", tabIndex: 0 }, text)];

export class Approval {
  #title = h("strong", {}, "Approval needed");
  #description = h("p");
  #actions = h("div", { class: "actions" });
  element = h(
    "div",
    { class: "approval", role: "group", "aria-label": "Approval" },
    h("div", { class: "approval-title" }, icon("shield"), this.#title),
    this.#description,
    this.#actions,
  );

  /** Without `decide`, the reader may only watch. */
  constructor(itemId, decide) {
    const outcome = new Outcome();
    const choice = (label, decision, kind) => button(label, () => outcome.of(() => decide(itemId, decision)), kind);
    if (decide)
      fill(this.#actions, choice("Allow", "accept", "primary"), choice("Decline", "decline"), outcome.element);
    else fill(this.#actions, h("p", { class: "hint" }, "Waiting for a member to answer."));
  }

  apply({ event }) {
    if (event.type === "approval_request") {
      this.#description.textContent = event.description;
      return;
    }
    const resolution = RESOLUTIONS[event.resolution] ?? event.resolution;
    this.#title.textContent = event.author ? `${resolution} by ${event.author}` : resolution;
    this.element.classList.add("settled");
    this.#actions.remove();
  }
}

export class Divider {
  element = h("p", { class: "divider" });

  apply({ event }) {
    const size = event.preTokens ? ` · was ${tokens(event.preTokens)}` : "";
    fill(this.element, h("span", {}, event.message ?? `${COMPACTIONS[event.reason]}${size}`));
  }
}

export class Failure {
  element = h("div");
  #waysOut;

  constructor(waysOut) {
    this.#waysOut = waysOut;
  }

  apply({ event }) {
    const actions = h("div", { class: "actions" }, this.#waysOut(event.errorInfo));
    fill(this.element, callout("danger", h("p", {}, withCode(event.message)), actions));
  }
}
