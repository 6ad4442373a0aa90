import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { keep, recall } from "../core/storage.js";
import { Outcome, button, field } from "../core/widgets.js";

const storageKey = ({ id }) => `draft-edit:${id}`;

/** Each ends with its address, so a comma or a space in a name such as `Doe, Pat <pat@example.com>` splits nothing. */
const recipientsIn = (text) => text.match(/(?:"[^"]*"\s*|[^\s,;<>@"][^;<>@"]*)?<[^<>]*>|[^\s,;]+/g) ?? [];

/** What was typed and not saved, as `{ payloadHash, typed }`. It outlasts the page. */
export const keptEdit = (request) => recall(storageKey(request));

/** `save(changes)` may fail, which leaves all that was typed. */
export function draftEditor(request, { save, close: closed }) {
  const { payload } = request;
  const { body } = request.card;
  const editable = Object.fromEntries(request.card.editable.map(({ field, label }) => [field, label]));
  const isList = (key) => Array.isArray(payload[key]);
  const shown = (key) => (isList(key) ? payload[key].join(", ") : payload[key]);
  const { payloadHash, typed } = keptEdit(request) ?? { payloadHash: request.payloadHash, typed: {} };
  const inputs = Object.keys(editable).map((key) => {
    const value = typed[key] ?? shown(key);
    return [key, h(key === body ? "textarea" : "input", { value, required: true, dir: "auto" })];
  });
  asArguments(Object.fromEntries(inputs));
  const read = ([key, { value }]) => [key, isList(key) ? recipientsIn(value) : value];
  const outcome = new Outcome();
  const isChanged = () => inputs.some(([key, { value }]) => value !== shown(key));
  const oninput = () => {
    const typed = Object.fromEntries(inputs.map(([key, { value }]) => [key, value]));
    keep(storageKey(request), isChanged() ? { payloadHash, typed } : null);
  };
  const close = () => {
    keep(storageKey(request), null);
    closed();
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    if (!isChanged()) return close();
    event.preventDefault(); // or a sheet around it would close
    event.stopPropagation();
    outcome.show("Your edit is not saved yet. Save it, or cancel to discard it.");
  };
  const onsubmit = (event) => {
    event.preventDefault();
    outcome.of(() => save(Object.fromEntries(inputs.map(read))).then(close));
  };
  const submit = h("button", { class: "button primary" }, "Save draft");
  return h(
    "form",
    { class: "stack tight", onsubmit, oninput, onkeydown },
    inputs.map(([key, input]) => field(editable[key], input)),
    h("div", { class: "actions" }, submit, button("Cancel", close), outcome.element),
  );
}
