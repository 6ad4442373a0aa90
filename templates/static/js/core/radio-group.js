import { h, uniqueId } from "./dom.js";

/** Native radio buttons under any look, so that the keyboard and screen readers work as usual. */
export function radioGroup(label, kind, options) {
  const name = uniqueId();
  const inputs = options.map(([value]) => h("input", { type: "radio", name, value }));
  const labels = options.map(([, content], index) => h("label", {}, inputs[index], content));
  return {
    element: h("div", { class: kind, role: "radiogroup", "aria-label": label }, labels),
    read: () => inputs.find((input) => input.checked)?.value,
    write: (value) => inputs.forEach((input) => (input.checked = input.value === value)),
  };
}
