import { fill, h } from "../core/dom.js";
import { effortName, modelName } from "../core/format.js";

const ACCESS = {
  plan: ["Plan only", "It reads and plans, and changes no file."],
  default: ["Ask first", "It asks before it changes a file or runs a command."],
  edit: ["Edit files", "It changes files in its folder, and asks before a command."],
  "full-auto": ["Full auto", "It changes files and runs commands without asking."],
};

const keyOf = ({ provider, model }) => `${provider} ${model}`;
const option = (value, text, title) => h("option", { value, title }, text);

/** The composer's choice of a model, its reasoning effort and its access. */
export class Controls {
  #model = h("select", { "aria-label": "Model", onchange: () => this.#chooseModel() });
  #effort = h("select", { "aria-label": "Reasoning", title: "Reasoning effort", hidden: true });
  #access = h("select", { "aria-label": "Access" });
  element = h("div", { class: "chat-controls" }, this.#model, this.#effort, this.#access);
  #catalog;
  #onChange;
  #drawn;

  /** `onChange` is given what has changed, as `updateSession` takes it. */
  constructor(catalog, onChange) {
    this.#catalog = catalog;
    this.#onChange = onChange;
    this.#access.append(...Object.entries(ACCESS).map(([mode, words]) => option(mode, ...words)));
    this.#access.onchange = () => onChange({ permissionMode: this.#access.value });
    this.#effort.onchange = () => onChange({ reasoningEffort: this.#effort.value || null });
  }

  /** With no `model`, none is ready or the catalog has yet to come. */
  show({ provider, model, reasoningEffort = null, permissionMode }) {
    const info = this.#catalog.infoOf({ provider, model });
    const efforts = info?.reasoningEfforts ?? [reasoningEffort].filter(Boolean);
    // Only on a real change, since drawing closes a list that is open.
    const state = JSON.stringify([this.#catalog.value, provider, model, efforts]);
    if (state !== this.#drawn) {
      const placeholder = this.#catalog.value ? "No model" : "Model";
      const unlisted = !info && option(keyOf({ provider, model }), model ? modelName(model) : placeholder);
      fill(this.#model, unlisted, this.#catalog.readyOffers.map(groupOf));
      fill(this.#effort, option("", "Default effort"), ...efforts.map((each) => option(each, effortName(each))));
    }
    this.#drawn = state;
    this.#effort.hidden = !efforts.length;
    this.#model.title = model ? `${model} (${provider})` : "";
    this.#access.title = ACCESS[permissionMode][1];
    select(this.#model, keyOf({ provider, model }));
    select(this.#effort, efforts.includes(reasoningEffort) ? reasoningEffort : "");
    select(this.#access, permissionMode);
  }

  #chooseModel() {
    const [, provider, model] = this.#model.value.match(/^(\S+) (.*)$/);
    const keepsEffort = this.#catalog.infoOf({ provider, model })?.reasoningEfforts.includes(this.#effort.value);
    this.#onChange({ provider, model, reasoningEffort: keepsEffort ? this.#effort.value : null });
  }
}

function groupOf({ provider, label, models }) {
  const options = models.map(({ model }) => option(keyOf({ provider, model }), modelName(model)));
  return h("optgroup", { label }, options);
}

function select(control, value) {
  if (control.value !== value) control.value = value;
}
