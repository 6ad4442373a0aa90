import { h, region } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button, copyButton, hint } from "../core/widgets.js";
import { unsent } from "./unsent.js";

/** Below a chat's thread: its messages that the server does not have yet. */
export function unsentList(sessionId, signal) {
  const list = region("ul", { class: "unsent", "aria-label": "Unsent messages", "aria-live": "polite" });
  const draw = () => list.show(unsent.of(sessionId), () => unsent.of(sessionId).map(row));
  unsent.addEventListener("change", draw, { signal });
  draw();
  return list.element;
}

function row({ text, attachments, commandId, problem }) {
  const state = problem
    ? [h("span", { class: "tag bad" }, "Not sent"), hint(problem), button("Try again", () => unsent.retry(commandId), "small")]
    : [h("span", { class: "tag caution" }, "Queued"), hint("It is sent once the server can be reached.")];
  return h(
    "li",
    {},
    h("p", { dir: "auto" }, text, attachments.length > 0 && ` (${counted(attachments.length, "file")})`),
    h("div", { class: "actions" }, state, button("Discard", () => unsent.discard(commandId), "small"), copyButton("Copy text", () => text)),
  );
}
