// Linear's states and troubles, in words and colours.

import { h } from "../core/dom.js";
import { button, callout } from "../core/widgets.js";
import { tag } from "../work/labels.js";

const TONES = { triage: "caution", started: "accent", completed: "good" };

export const stateTag = ({ stateName, stateType }) => tag(stateName, TONES[stateType]);

export function colorDot(color) {
  const dot = h("span", { class: "color-dot" });
  if (/^#[\da-f]{3,8}$/i.test(color)) dot.style.backgroundColor = color;
  return dot;
}

export function connectionWords({ connected, tokenStored, workspaceName, viewerName, authMode }) {
  if (!connected) return tokenStored ? "The connection needs mending" : "Not connected";
  return `Connected to ${workspaceName} as ${viewerName}, by ${authMode === "oauth" ? "OAuth" : "an API key"}`;
}

/** Why what is on show may be old or incomplete. */
export function troubles({ error, warnings = [] }, tryAgain) {
  const announced = (element) => Object.assign(element, { role: "alert" });
  const tone = error?.code === "rate_limited" ? "warning" : "danger";
  const retry = tryAgain && h("div", { class: "actions" }, button("Try again", tryAgain, "small"));
  return [
    error && announced(callout(tone, h("p", {}, error.message), retry)),
    warnings.length > 0 && announced(callout("warning", h("p", {}, `Linear answered only in part. ${warnings.join(" ")}`))),
  ];
}
