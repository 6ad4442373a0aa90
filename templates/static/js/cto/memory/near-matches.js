import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";

/** @typedef {Api.Result<"cto.previewForget">} Preview */

/**
 * The sentences that seem to say it in other words, each ticked unless the person has unticked it.
 * @param {Preview} preview
 * @param {Set<string>} kept The keys of the unticked ones, which this changes.
 * @param {() => void} onChange
 * @returns {HTMLElement | false}
 */
export function nearMatches({ near, moreNear }, kept, onChange) {
  /** @param {Preview["near"][number]} sentence */
  const row = ({ key, snippet }) => {
    const box = h("input", { type: "checkbox", checked: !kept.has(key) });
    box.addEventListener("change", () => {
      if (box.checked) kept.delete(key);
      else kept.add(key);
      onChange();
    });
    return h("li", {}, h("label", { class: "check" }, box, h("span", { dir: "auto" }, snippet)));
  };
  const rest = `${counted(moreNear, "more sentence")} can’t be listed and will stay. Forget their words afterwards.`;
  return (
    near.length > 0 &&
    h(
      "section",
      { class: "near-matches", role: "group", "aria-label": "Near matches" },
      h("h3", {}, `${counted(near.length, "sentence")} may say it too`),
      h("p", { class: "hint" }, "Each ticked one loses the words that give it away. The model can read an unticked one."),
      h("ul", {}, near.map(row)),
      moreNear > 0 && h("p", { class: "hint" }, rest),
    )
  );
}
