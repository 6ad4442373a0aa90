import { fill, h, keepingFocus } from "../../core/dom.js";
import { Outcome, button } from "../../core/widgets.js";

/** After a save: asks, of each similar fact, whether the new one corrects it. */
export function replaceOffer(seat, { fact, similar }) {
  const question = ({ id, text }) => {
    const outcome = new Outcome();
    const element = h("div", { class: "replace-offer", role: "group", "aria-label": "A similar fact", tabIndex: -1 });
    const settle = (words) => keepingFocus(element, () => fill(element, h("p", { class: "hint", dir: "auto" }, words)));
    const replace = async () => {
      await seat.call("cto.correctFact", { factId: id, text: fact, baseText: text });
      settle(`Replaced “${text}”`);
      await seat.refresh();
    };
    fill(
      element,
      h("p", {}, "Does this replace “", h("bdi", {}, text.replace(/\.$/, "")), "”?"),
      h(
        "div",
        { class: "actions" },
        button("Replace it", () => outcome.of(replace), "small"),
        button("Keep both", () => settle("Both are kept."), "small quiet"),
        outcome.element,
      ),
    );
    return element;
  };
  return similar.map(question);
}
