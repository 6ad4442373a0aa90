import { fill, h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { Outcome, actionForm, block, button, field, hint, iconButton, openSheet } from "../core/widgets.js";
import { EnvironmentCard } from "./card.js";

const SECRETS =
  "Variables that are stored encrypted and masked in output. Setups, checks and the agents that write code get them, " +
  "so use keys that are made for tests.";

/** Opens all of a project's environment: its card, and its secrets. @param {import("./state.js").Environment} environment */
export function openEnvironment(environment) {
  const life = new AbortController();
  const card = new EnvironmentCard(environment, { signal: life.signal, isAlwaysOpen: true });
  const outcome = new Outcome();
  const detect = () => outcome.of(() => environment.change("work.detectEnvironment", {}));
  const again = environment.isOwner && h("div", { class: "actions" }, button("Read the repository again", detect, "small"), outcome.element);
  const dialog = openSheet("Environment", card.element, again, secretsBlock(environment, life.signal));
  dialog.addEventListener("close", () => life.abort());
  environment.refresh();
}

/** @param {import("./state.js").Environment} environment @param {AbortSignal} signal */
function secretsBlock(environment, signal) {
  const list = h("ul", { class: "secrets" });
  const outcome = new Outcome();
  /** @param {string} name @param {string | null} value */
  const save = (name, value) => environment.change("work.setSecret", { name, value });
  /** @param {string} name */
  const row = (name) =>
    h(
      "li",
      {},
      h("code", {}, name),
      environment.isOwner && iconButton("trash", `Remove ${name}`, () => outcome.of(() => save(name, null))),
    );
  /** @type {string | undefined} */
  let shown;
  const draw = () => {
    const names = environment.value?.secrets ?? [];
    if (names.join() !== shown) fill(list, names.map(row));
    shown = names.join();
  };
  environment.addEventListener("change", draw, { signal });
  draw();
  return block("Secrets", null, hint(SECRETS), list, outcome.element, environment.isOwner && secretForm(save));
}

/** @param {(name: string, value: string) => Promise<void>} save */
function secretForm(save) {
  const name = h("input", { class: "mono", required: true, spellcheck: false, autocomplete: "off", placeholder: "NPM_TOKEN" });
  // Not an input, which would drop the line breaks of a pasted key.
  const value = h("textarea", { class: "mono concealed", rows: 1, required: true, spellcheck: false, autocomplete: "off" });
  asArguments({ name, value });
  async function action() {
    await save(name.value.trim(), value.value.trim());
    name.value = "";
    value.value = "";
    return "Saved.";
  }
  return actionForm({ label: "Save secret", action, kind: "" }, h("div", { class: "field-row" }, field("Name", name), field("Value", value)));
}
