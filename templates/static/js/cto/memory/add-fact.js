import { fill, h, isSendKey } from "../../core/dom.js";
import { Outcome } from "../../core/widgets.js";
import { replaceOffer } from "./replace-offer.js";

export function addFactForm(seat, onSaved) {
  const text = h("textarea", { rows: 1, dir: "auto", "aria-label": "New fact", placeholder: "Add a fact to remember" });
  const offers = h("div", { class: "stack tight", "aria-live": "polite" });
  const outcome = new Outcome();

  async function save() {
    const fact = text.value;
    const result = await seat.call("cto.saveMemory", { fact });
    if (text.value === fact) text.value = "";
    fill(offers, replaceOffer(seat, result));
    await onSaved();
    return result.saved ? "Saved." : "Memory already held this.";
  }

  const onsubmit = (event) => {
    event.preventDefault();
    if (text.value.trim()) outcome.of(save);
    else text.focus();
  };
  seat.addEventListener("forgotten", () => fill(offers)); // accepting one would save its words again
  text.addEventListener("keydown", (event) => isSendKey(event) && onsubmit(event));
  return h(
    "form",
    { class: "add-fact field", onsubmit, oninput: () => outcome.show() },
    h("div", { class: "inline" }, text, h("button", { class: "button primary" }, "Add")),
    outcome.element,
    offers,
  );
}
