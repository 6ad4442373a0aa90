import { fill, h } from "../../../core/dom.js";
import { actionForm, block, field } from "../../../core/widgets.js";
import { keyOf, optionOf, optionsOf } from "./options.js";

/**
 * @typedef {import("./options.js").Selection} Selection
 * @typedef {import("./options.js").Offer} Offer
 */

const ABOUT =
  "While a chat’s own model is down or out of quota, it goes on here, and returns when the limit resets. " +
  "That holds for every chat of this project, so this model’s vendor may see any of them.";

/**
 * Builds the form in which an owner names the project's fallback model. Others only see it.
 * @param {import("../../seat.js").Seat} seat
 * @returns {{element: HTMLElement, show: (offers: Offer[], saved: Selection | null) => void}}
 */
export function fallbackBlock(seat) {
  let edited = false;
  /** @type {string | null} */
  let drawn = null;
  const choice = h("select", { onchange: () => (edited = true) });

  async function save() {
    const { fallback } = await seat.call("models.setFallback", choice.value ? JSON.parse(choice.value) : {});
    edited = false;
    drawn = null;
    return fallback ? "Saved." : "There is no fallback now.";
  }

  /**
   * Lists the models that are ready. It draws only on a real change, since drawing closes a list that is open.
   * @param {Offer[]} offers
   * @param {Selection | null} saved
   */
  function show(offers, saved) {
    const ready = offers.filter((offer) => !offer.problem);
    const now = JSON.stringify([ready, saved]);
    element.hidden = !ready.length && !saved;
    if (edited || now === drawn) return;
    drawn = now;
    fill(choice, h("option", { value: "" }, "None"), ready.map(optionsOf));
    if (saved && ![...choice.options].some((option) => option.value === keyOf(saved))) choice.append(optionOf(saved));
    choice.value = keyOf(saved);
  }

  const settings = { label: "Save fallback", action: save, disabled: !seat.isOwner, kind: "" };
  const element = block("Fallback", null, actionForm(settings, field("Go on with", choice, ABOUT)));
  element.hidden = true;
  return { element, show };
}
