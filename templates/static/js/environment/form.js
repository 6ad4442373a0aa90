import { boot } from "../core/boot.js";
import { fill, h, setText } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { Outcome, button, fold, hint } from "../core/widgets.js";
import { commandInput, hostsInput, linesInput, servicesInput, variablesInput } from "./fields.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {Exclude<keyof Api.Args<"work.acceptEnvironment">, "settingsHash">} Name
 */

/** @type {Name[]} */
const MORE = ["variables", "services", "copiedFiles"];
const FIELD_PATH = /^(variables|services|copiedFiles)\S*: /;
/** @type {Partial<Record<State["status"], string>>} */
const LABELS = { proposed: "Accept and try it", red: "Try again", broken: "Try again" };

const ONLY_PLACES = "The only places that this project’s agents, setups and checks can reach.";
const ANY_PLACE = "This server has no sandbox, so agents, setups and checks can reach any other host too.";
const HANDED_OVER =
  "Files that git ignores, such as .env.test, one on each line. This hands them over: lanes and checks get copies, and " +
  "whatever an agent reads in one goes unmasked to its model’s vendor and into the chat. Keep real keys in Secrets.";

/** An environment's settings, and the yes that saves and tries them. What a person has edited is never overwritten. */
export class EnvironmentForm {
  #environment;
  /** @type {{[N in Name]: import("./fields.js").Input<State[N]>}} */
  #inputs = {
    setupCommand: commandInput("Setup command", "Runs in each lane before its worker starts, and before each check."),
    testCommand: commandInput("Test command", "The server runs it on each worker’s commit."),
    hosts: hostsInput("Allowed hosts", boot.hasSandbox ? ONLY_PLACES : ANY_PLACE),
    variables: variablesInput("Variables", "One NAME=value on each line. The whole team can read them."),
    services: servicesInput(),
    copiedFiles: linesInput("Copied files", HANDED_OVER),
  };
  #names = /** @type {Name[]} */ (Object.keys(this.#inputs));
  /** @type {Set<Name>} */
  #edited = new Set();
  /** @type {Partial<Record<Name, string>>} */
  #shown = {};
  /** @type {string | null} */
  #hash = null;
  #outcome = new Outcome();
  #submit = h("button", { class: "button primary" });
  #others = h("span", { class: "contents" });
  #moreTitle = h("span");
  #more = fold(this.#moreTitle, h("div", { class: "stack tight" }, MORE.map((name) => this.#inputs[name].element)));

  /** @param {import("./state.js").Environment} environment */
  constructor(environment) {
    this.#environment = environment;
    const { isOwner } = environment;
    for (const name of this.#names) {
      const { element } = this.#inputs[name];
      element.addEventListener("input", () => this.#edited.add(name));
      const area = element.querySelector("textarea");
      if (area && name !== "services") asArguments({ [name]: area });
    }
    const { setupCommand, testCommand, hosts } = this.#inputs;
    const actions = h("div", { class: "actions" }, this.#submit, this.#others, this.#outcome.element);
    const content = [setupCommand.element, testCommand.element, hosts.element, this.#more];
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      this.#outcome.of(() => this.#accept());
    };
    this.element = h(
      "form",
      { onsubmit },
      h("fieldset", { class: "stack tight", disabled: !isOwner }, content, isOwner ? actions : hint("An owner decides on this.")),
    );
  }

  /** @param {State} state */
  show(state) {
    // After a trial, the hosts that it was refused are offered for the next.
    const offered = { ...state, hosts: [...new Set([...state.hosts, ...(state.status in LABELS ? state.refusedHosts : [])])] };
    for (const name of this.#names) {
      const value = JSON.stringify(offered[name]);
      if (!this.#edited.has(name) && value !== this.#shown[name]) {
        this.#set(name, offered);
        if (MORE.includes(name) && state.proposedBy && state.changed.includes(name)) this.#more.open = true;
      }
      this.#shown[name] = value;
      const isNew = state.proposedBy ? state.changed.includes(name) : false;
      this.#inputs[name].element.classList.toggle("is-changed", isNew || value !== JSON.stringify(state[name]));
    }
    this.#hash = state.settingsHash;
    const named = [...state.services.map(({ name }) => name), ...state.copiedFiles, ...Object.keys(state.variables)];
    setText(this.#moreTitle, `Variables, services and files${named.length ? `: ${named.join(", ")}` : ""}`);
    const label = LABELS[state.status] ?? "Save and try it";
    if (this.#submit.textContent === label) return;
    this.#submit.textContent = label;
    const dismiss = () => this.#outcome.of(() => this.#environment.change("work.dismissEnvironment", {}));
    fill(this.#others, state.status in LABELS && button(state.status === "proposed" ? "Not now" : "Put away", dismiss));
  }

  /**
   * @template {Name} N
   * @param {N} name
   * @param {State} state
   */
  #set(name, state) {
    this.#inputs[name].set(state[name]);
  }

  async #accept() {
    const settings = Object.fromEntries(this.#names.map((name) => [name, this.#inputs[name].get()]));
    await this.#environment.change("work.acceptEnvironment", { ...settings, settingsHash: this.#hash }).catch((error) => {
      throw new Error(error.message.replace(FIELD_PATH, ""));
    });
    this.#edited.clear();
    this.#shown = {};
    if (this.#environment.value) this.show(this.#environment.value);
  }
}
