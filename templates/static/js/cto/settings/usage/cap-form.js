import { h } from "../../../core/dom.js";
import { asArguments } from "../../../core/field-errors.js";
import { Outcome, button, field } from "../../../core/widgets.js";

export const PERIODS = { day: "Daily", month: "Monthly" };

export const holderName = ({ scope, user }) =>
  scope === "server" ? `${user}, in all projects` : (user ?? "Whole project");

/** Changes or removes a `cap`, or adds one. `mayEdit` tells, by scope, which caps this person may set. */
export function capForm(seat, { cap, mayEdit, close }) {
  const { members, caps } = seat.caps;
  const possible = [
    ...[null, ...members].map((user) => ({ scope: "project", user })),
    ...members.map((user) => ({ scope: "server", user })),
  ];
  const holders = cap ? [cap] : possible.filter(({ scope }) => mayEdit[scope]);
  const holder = h(
    "select",
    { disabled: Boolean(cap) },
    holders.map((each) => h("option", {}, holderName(each))),
  );
  const periods = Object.entries(PERIODS).map(([value, name]) => h("option", { value }, name));
  const period = h("select", { disabled: Boolean(cap), value: cap?.period }, periods);
  const amount = (value, step, inputMode) =>
    h("input", { type: "number", min: 0, step, inputMode, placeholder: "No limit", value });
  const [usd, tokens] = [amount(cap?.usd, 0.01, "decimal"), amount(cap?.tokens, 1, "numeric")];
  asArguments({ usd, tokens, user: holder });
  const outcome = new Outcome();

  async function set(limits) {
    const { scope, user } = holders[holder.selectedIndex];
    const taken = caps.some((each) => each.scope === scope && each.user === user && each.period === period.value);
    if (taken && !cap) throw new Error("That cap exists already. Edit it in the list above.");
    await seat.setCap({ scope, user, period: period.value, ...limits });
    close();
  }

  function save() {
    if (!usd.value && !tokens.value) throw new Error("Give a limit in dollars, in tokens, or both.");
    const numberIn = (input) => (input.value ? input.valueAsNumber : null);
    return set({ usd: numberIn(usd), tokens: numberIn(tokens) });
  }

  const onsubmit = (event) => {
    event.preventDefault();
    outcome.of(save);
  };
  return h(
    "form",
    { class: "stack tight cap-form", onsubmit, oninput: () => outcome.show() },
    h("div", { class: "field-row" }, field("Applies to", holder), field("Resets", period)),
    h("div", { class: "field-row" }, field("US dollars", usd), field("Tokens", tokens)),
    h("p", { class: "hint" }, "A model with no known price counts only towards a limit in tokens."),
    h(
      "div",
      { class: "actions" },
      h("button", { class: "button primary" }, "Save cap"),
      button("Cancel", close),
      cap && button("Remove cap", () => outcome.of(() => set({})), "quiet"),
      outcome.element,
    ),
  );
}
