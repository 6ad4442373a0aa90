import { fill, h, svg, uniqueId } from "../core/dom.js";
import { percent, tokens } from "../core/format.js";

const NEARLY_FULL = 0.8;

/** How full the model's context window is. */
export class ContextGauge {
  #details = h("div", { class: "gauge-details", id: uniqueId(), popover: "auto" });
  #button = h("button", { type: "button", class: "button quiet gauge", popovertarget: this.#details.id });
  element = h("div", { hidden: true }, this.#button, this.#details);

  /** Takes a chat's summary or a `done` event. With no count of tokens, as after a compaction, nothing is claimed. */
  show({ contextTokens, contextWindow }) {
    this.element.hidden = !(contextTokens && contextWindow);
    if (this.element.hidden) return;
    const share = Math.min(contextTokens / contextWindow, 1);
    const circle = { cx: 10, cy: 10, r: 7.5, pathLength: 1 };
    const arc = svg("circle", { ...circle, class: "used", "stroke-dasharray": `${share} 1` });
    const ring = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("circle", circle), arc);
    this.#button.classList.toggle("nearly-full", share >= NEARLY_FULL);
    this.#button.setAttribute("aria-label", `${percent(share)} of context used`);
    fill(this.#button, ring, h("span", {}, percent(share), h("span", { class: "wide-only" }, " of context")));
    fill(
      this.#details,
      h("strong", {}, `${contextTokens.toLocaleString()} of ${tokens(contextWindow)}`),
      h(
        "p",
        { class: "hint" },
        "How much the model had in view at its last turn. Compaction makes room, and the messages stay in the thread.",
      ),
    );
  }
}
