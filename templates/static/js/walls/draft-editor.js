import { h } from "../core/dom.js";
import { Outcome, button, field } from "../core/widgets.js";
import { kindOf } from "./kinds.js";

/** `save(changes)` may fail, which leaves all that was typed. */
export function draftEditor(request, { save, close }) {
  const { payload } = request;
  const { editable, body } = kindOf(request);
  const isList = (key) => Array.isArray(payload[key]);
  const inputs = Object.keys(editable).map((key) => {
    const value = isList(key) ? payload[key].join(", ") : payload[key];
    return [key, h(key === body ? "textarea" : "input", { value, required: true, dir: "auto" })];
  });
  const read = ([key, { value }]) => [key, isList(key) ? value.split(/[\s,;]+/).filter(Boolean) : value];
  const outcome = new Outcome();
  const onsubmit = (event) => {
    event.preventDefault();
    outcome.of(() => save(Object.fromEntries(inputs.map(read))).then(close));
  };
  const submit = h("button", { class: "button primary" }, "Save draft");
  return h(
    "form",
    { class: "stack tight", onsubmit, onkeydown: (event) => event.key === "Escape" && close() },
    inputs.map(([key, input]) => field(editable[key], input)),
    h("div", { class: "actions" }, submit, button("Cancel", close), outcome.element),
  );
}
