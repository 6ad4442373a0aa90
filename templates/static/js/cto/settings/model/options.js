// Models as the options of a list.

import { h } from "../../../core/dom.js";
import { modelName } from "../../../core/format.js";

/**
 * @typedef {Pick<NonNullable<Api.Result<"models.getFallback">["fallback"]>, "provider" | "model">} Selection
 * @typedef {Api.Result<"chat.modelCatalog">["offers"][number]} Offer
 */

/** @param {Selection | null} selection */
export const keyOf = (selection) => (selection ? JSON.stringify({ provider: selection.provider, model: selection.model }) : "");

/** @param {Offer} offer */
export function optionsOf({ provider, label, models }) {
  const options = models.map(({ model }) => optionOf({ provider, model }));
  return h("optgroup", { label }, options);
}

/** @param {Selection} selection */
export function optionOf(selection) {
  return h("option", { value: keyOf(selection) }, `${modelName(selection.model)} (${selection.provider})`);
}
