import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, field, hint, openModal } from "../core/widgets.js";

const NEW = { title: "", instruction: "", diagnosis: "", checks: [], checksInFull: [] };
const CHECK_HINT = "One on each line. The server runs them on the worker’s commit, beside the project’s test command.";

export function openItemForm(change, item = NEW) {
  const isPlain = (check) => check.kind === "command";
  const commands = item.checks.filter(isPlain).map(({ command }) => command);
  const inputs = {
    title: h("input", { maxLength: 200, dir: "auto", value: item.title, required: Boolean(item.id) }),
    instruction: h("textarea", { required: true, rows: 3, dir: "auto", value: item.instruction }),
    diagnosis: h("textarea", { rows: 3, dir: "auto", value: item.diagnosis }),
  };
  const checks = h("textarea", { class: "mono", rows: 2, spellcheck: false, autocapitalize: "none", value: commands.join("\n") });
  asArguments({ ...inputs, checks });
  const kept = item.checksInFull.filter((_, at) => !isPlain(item.checks[at]));

  function save() {
    const edited = Object.entries(inputs).filter(([name, input]) => input.value !== item[name]);
    const values = Object.fromEntries(edited.map(([name, input]) => [name, input.value]));
    if (checks.value !== commands.join("\n")) {
      const lines = checks.value.split("\n").filter((line) => line.trim());
      values.checks = [...item.checks.filter((check) => !isPlain(check)), ...lines.map((command) => ({ kind: "command", command }))];
    }
    return item.id ? change("queue.edit", { id: item.id, ...values }) : change("queue.propose", values);
  }

  openModal(item.id ? "Edit the item" : "Propose work", (close) =>
    actionForm(
      { label: item.id ? "Save" : "Propose", action: () => save().then(close) },
      field("Instruction", inputs.instruction, "What the worker is to build."),
      field("Diagnosis (optional)", inputs.diagnosis, "What is wrong. It describes, and orders nothing."),
      field("Check commands", checks, CHECK_HINT),
      kept.length > 0 && hint(`These checks stay too: ${kept.join("; ")}`),
      field(item.id ? "Title" : "Title (optional)", inputs.title),
      item.id && hint("A change needs a new approval."),
    ),
  );
}
