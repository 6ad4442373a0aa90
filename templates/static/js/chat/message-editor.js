import { h, isSendKey } from "../core/dom.js";
import { Outcome, button } from "../core/widgets.js";

/** Takes the place of a waiting message's text. Its keys are the composer's, and Esc discards the edit. */
export function messageEditor(text, { save, close }) {
  const outcome = new Outcome();
  const input = h("textarea", { rows: 2, dir: "auto", "aria-label": "Edit the message", value: text });
  const submit = () =>
    outcome.of(async () => {
      if (input.value.trim() !== text) await save(input.value.trim());
      close();
    });
  input.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing) close();
    else if (isSendKey(event)) submit();
    else return;
    event.preventDefault();
  };
  const actions = [button("Save", submit, "small primary"), button("Discard", close, "small"), outcome.element];
  return h("div", { class: "field message-editor" }, input, h("div", { class: "actions" }, actions));
}
