import { fill, h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { actionForm, block, button, field, hint } from "../core/widgets.js";

const MODES = {
  "full-auto": "Full auto: they ask for nothing",
  edit: "Edit freely, and ask before commands",
  default: "Ask before edits and commands",
  plan: "Plan only: they change nothing",
};
const LANDING = "This needs a test command. While it is off, each landing waits for a yes.";
const LIVE = "With an address, work on the user interface is done only when that site serves the merged commit.";

const text = (props) => h("input", { spellcheck: false, autocapitalize: "none", autocomplete: "off", ...props });
const number = (max) => h("input", { type: "number", required: true, min: 1, max });
const row = (...fields) => h("div", { class: "field-row" }, fields);
const valueOf = (input) => ({ checkbox: input.checked, number: input.valueAsNumber })[input.type] ?? input.value;

/** `save(changes)` gets only what was edited, so that another owner's change to the rest stays. */
export function rulesForm(isOwner, save) {
  const modes = Object.entries(MODES).map(([value, label]) => h("option", { value }, label));
  const inputs = {
    testCommand: text({ class: "mono" }),
    setupCommand: text({ class: "mono" }),
    checkSeconds: number(4 * 3600),
    maxWorkers: number(32),
    maxAttempts: number(10),
    workerPermissionMode: h("select", {}, modes),
    landVerified: h("input", { type: "checkbox" }),
    liveUrl: text({ type: "url", placeholder: "https://" }),
    liveCommitPath: text({ required: true }),
    liveCommitHeader: text({ maxLength: 100 }),
  };
  asArguments(inputs);
  let stored = null;
  const isEdited = (name) => stored && valueOf(inputs[name]) !== stored[name];
  const suggestion = button("", useSuggestion, "small suggestion");
  const offerSuggestion = () =>
    (suggestion.hidden = !isOwner || [null, inputs.testCommand.value].includes(stored.suggestedTestCommand));

  function useSuggestion() {
    inputs.testCommand.value = stored.suggestedTestCommand;
    inputs.testCommand.focus();
    offerSuggestion();
  }

  async function action() {
    const edited = Object.keys(inputs).filter(isEdited);
    await save(Object.fromEntries(edited.map((name) => [name, valueOf(inputs[name])])));
    return "Saved.";
  }

  inputs.testCommand.addEventListener("input", offerSuggestion);
  const element = actionForm(
    { label: "Save settings", action, disabled: !isOwner },
    block(
      "Checks",
      null,
      field("Test command", inputs.testCommand, "The server runs it on each worker’s commit, for work that begins from now on."),
      suggestion,
      field("Setup command", inputs.setupCommand, "Installs dependencies in each lane and each check."),
      field("Time limit for a check, in seconds", inputs.checkSeconds),
    ),
    block(
      "Workers",
      null,
      row(field("Workers at once", inputs.maxWorkers), field("Attempts for each task", inputs.maxAttempts)),
      field("Workers’ permissions", inputs.workerPermissionMode, "The walls hold in every mode."),
      h("div", {}, h("label", { class: "check" }, inputs.landVerified, "Verified lanes land by themselves"), hint(LANDING)),
    ),
    block(
      "Live site",
      null,
      field("Live URL", inputs.liveUrl, LIVE),
      row(
        field("Commit path", inputs.liveCommitPath, "Where it gives its commit’s hash."),
        field("Commit header", inputs.liveCommitHeader, "If empty, the body is read."),
      ),
    ),
  );
  element.className = "rules";
  return {
    element,
    show(settings) {
      for (const [name, input] of Object.entries(inputs)) {
        if (!isEdited(name)) input[input.type === "checkbox" ? "checked" : "value"] = settings[name];
      }
      stored = settings;
      fill(suggestion, h("span", {}, "Use ", h("code", {}, settings.suggestedTestCommand), ", as found in the repository"));
      offerSuggestion();
    },
  };
}
