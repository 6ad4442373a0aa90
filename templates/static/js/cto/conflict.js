import { h } from "../core/dom.js";
import { button, callout } from "../core/widgets.js";

/**
 * Shows what someone else saved meanwhile, and the ways on. What this person typed stays in its field.
 * @param {string} message The server's refusal, which quotes the other text.
 * @param {Array<[string, () => unknown]>} choices Each button's label and action.
 * @returns {HTMLElement}
 */
export function conflictNotice(message, choices) {
  const buttons = choices.map(([label, action]) => button(label, action, "small"));
  const text = h("p", { dir: "auto" }, message);
  const notice = callout("warning", h("div", { class: "stack tight" }, text, h("div", { class: "actions" }, buttons)));
  notice.role = "alert";
  notice.classList.add("edit-conflict");
  return notice;
}

/**
 * @param {{code?: string}} error
 * @returns {boolean} Whether a change was refused because someone else's came first.
 */
export const isEditConflict = (error) => error.code === "edit_conflict";
