// The settings of the reviewer. Each change is saved at once.

import { fill, h } from "../core/dom.js";
import { Outcome, block, field, hint } from "../core/widgets.js";
import { keyOf, optionOf, optionsOf } from "../cto/settings/model/options.js";

const ABOUT = "It reads each verified change beside the team’s decisions. Its findings keep work from landing unasked.";

/**
 * @param {import("../cto/seat.js").Seat} seat
 * @param {(changes: Api.Args<"work.updateSettings">) => Promise<void>} save
 */
export function reviewerForm(seat, save) {
  let changes = 0;
  let drawn = "";
  const outcome = new Outcome();
  const props = { disabled: !seat.isOwner, onchange: () => outcome.of(action, ++changes) };
  const isOn = h("input", { type: "checkbox", ...props });
  const choice = h("select", props);
  const offers = seat.call("chat.modelCatalog").then((catalog) => catalog.offers.filter((offer) => !offer.problem), () => []);

  async function action() {
    const { provider = "", model = "" } = choice.value ? JSON.parse(choice.value) : {};
    await save({ review: isOn.checked, reviewProvider: provider, reviewModel: model });
    return "Saved.";
  }

  /** @param {Api.Result<"work.getSettings">} settings */
  async function show({ review, reviewProvider: provider, reviewModel: model }) {
    const ready = await offers;
    const now = JSON.stringify([review, provider, model]);
    if (now === drawn) return; // drawing closes a list that is open
    drawn = now;
    const saved = model ? { provider, model } : null;
    fill(choice, h("option", { value: "" }, "The worker’s own"), ready.map(optionsOf));
    if (saved && ![...choice.options].some((option) => option.value === keyOf(saved))) choice.append(optionOf(saved));
    choice.value = keyOf(saved);
    isOn.checked = review;
  }

  const element = block(
    "Reviewer",
    null,
    h("div", {}, h("label", { class: "check" }, isOn, "A model reviews verified work"), hint(ABOUT)),
    field("Reviewer’s model", choice, "Its vendor sees the diff and what memory holds on it."),
    outcome.element,
  );
  return { element, show };
}
