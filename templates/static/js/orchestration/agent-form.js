import { fill, h, setText } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { modelName } from "../core/format.js";
import { actionForm, button, confirmed, field, openSheet, select } from "../core/widgets.js";
import { conflictNotice, isEditConflict } from "../cto/conflict.js";

const KINDS = { domain: "Domain agent: owns an area, and keeps state", expert: "Expert: answers on its topics" };
const SCOPES = { domain: ["What it owns", "billing, invoices and refunds"], expert: ["Its topics, with commas between", "VAT, payroll"] };
const NEW = { kind: "domain", name: "", scope: "", rules: "", state: "", model: null };

/** Only what was edited is saved, so that the state that the agent has saved meanwhile stays. */
export function openAgentForm({ seat, change }, agent = NEW) {
  const notes = (value) => h("textarea", { rows: 7, maxLength: 8000, dir: "auto", value });
  const kind = select(KINDS, agent.kind);
  const inputs = {
    name: h("input", { required: true, maxLength: 40, value: agent.name }),
    scope: h("input", { required: true, maxLength: 300, value: agent.scope }),
    rules: notes(agent.rules),
    state: notes(agent.state),
  };
  const model = modelPicker(seat, agent.model);
  asArguments(inputs);
  const scopeField = field("", inputs.scope);
  const describeScope = () => {
    setText(scopeField.querySelector("label"), SCOPES[kind.value][0]);
    inputs.scope.placeholder = SCOPES[kind.value][1];
  };
  kind.addEventListener("change", describeScope);
  describeScope();

  const conflict = h("div");
  let overrules = false;

  function offerChoice(error) {
    if (!isEditConflict(error)) throw error;
    const replace = () => {
      overrules = true;
      conflict.closest("form").requestSubmit();
    };
    fill(conflict, conflictNotice(error.message, [["Replace it with mine", replace], ["Discard mine", () => sheet.close()]]));
    return "Nothing was saved.";
  }

  const action = () => save().catch(offerChoice);

  async function save() {
    const edited = Object.entries(inputs).filter(([name, input]) => input.value !== agent[name]);
    const values = { ...Object.fromEntries(edited.map(([name, input]) => [name, input.value])), ...model.change() };
    const base = overrules ? {} : Object.fromEntries(edited.map(([name]) => [name, agent[name]]));
    await (agent.id ? change("agents.update", { id: agent.id, ...values, base }) : change("agents.create", { kind: kind.value, ...values }));
    sheet.close();
  }

  function remove() {
    const consequence = "Its rules and its state are deleted. Its chat stays. To keep them, switch it off instead.";
    confirmed({ title: `Remove ${agent.name}?`, consequence, label: "Remove" }, () =>
      change("agents.remove", { id: agent.id }).then(() => sheet.close()),
    );
  }

  const form = actionForm(
    { label: agent.id ? "Save" : "Add", action, disabled: !seat.isOwner },
    conflict,
    !agent.id && field("Kind", kind),
    field("Name", inputs.name),
    scopeField,
    field("Rules", inputs.rules, "They are in each of its prompts. The walls and caps hold whatever they say."),
    agent.id && agent.kind === "domain" && field("State", inputs.state, "Its own notes, which outlast its chat’s window."),
    field("Model", model.element),
  );
  if (agent.id && seat.isOwner) form.querySelector(".actions > button").after(button("Remove", remove));
  const sheet = openSheet(agent.id ? agent.name : "Add an agent", form);
  inputs.name.focus();
}

function modelPicker(seat, own) {
  const keyOf = ({ provider, model }) => `${provider} ${model}`;
  const option = (choice) => h("option", { value: keyOf(choice) }, `${modelName(choice.model)} (${choice.provider})`);
  const stored = own ? keyOf(own) : "";
  const element = h("select", { value: stored }, h("option", { value: "" }, "The same as the CTO’s"), own && option(own));
  const offer = (offers) => {
    const ready = offers.flatMap(({ provider, problem, models }) => (problem ? [] : models.map(({ model }) => ({ provider, model }))));
    element.append(...ready.filter((choice) => keyOf(choice) !== stored).map(option));
  };
  seat.offers().then(offer, () => {}); // the rest of the form is of use without them
  return {
    element,
    change() {
      const [, provider, model] = element.value.match(/(\S+) (.+)/) ?? [];
      return element.value === stored ? {} : { model: provider ? { provider, model } : null };
    },
  };
}
