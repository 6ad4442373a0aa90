import { boot } from "../core/boot.js";
import { arrange, fill, h, region, setText } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { withGitOutput } from "../core/git-output.js";
import { icon } from "../core/icons.js";
import { Outcome, button, callout, fold, hint } from "../core/widgets.js";
import { shortHash, tag } from "../work/labels.js";
import { EnvironmentForm } from "./form.js";

/** @type {Record<import("./state.js").State["status"], {title: string, tag?: [string, string]}>} */
const STATES = {
  none: { title: "Environment" },
  proposed: { title: "Environment, waiting for a yes" },
  trying: { title: "Environment, being tried" },
  green: { title: "Environment", tag: ["Green", "good"] },
  red: { title: "Environment: the tests fail", tag: ["Red", "bad"] },
  broken: { title: "Environment: the tests can’t start", tag: ["Broken", "bad"] },
};
const AFTER_A_YES = `After a yes, the server tries it on the base branch, ${boot.hasSandbox ? "in the sandbox" : "with no sandbox"}.`;
const NEAR_THE_END = 40;
const SETTLE_MS = 600;

/** The proposal for a project's environment, its trial, and how that went. */
export class EnvironmentCard {
  element = h("div", { class: "card environment", role: "group", "aria-label": "Environment", tabIndex: -1, hidden: true });
  #environment;
  #isAlwaysOpen;
  #head = region("div", { class: "stack tight" });
  #log = h("pre", { class: "plain", tabIndex: 0, "aria-label": "The trial’s output" });
  #output = fold("Output", this.#log);
  #outcome = new Outcome();
  #form;
  #stop;
  #close;
  /** @type {string | null} */
  #status = null;
  /** @type {string | null} */
  #hash = null;
  /** @type {number | undefined} */
  #settling;
  #isFolded = false;
  #bar = h("div", { class: "dock-bar" });
  /** A green result is news only for someone who has watched it come. */
  #isNews = false;

  /**
   * @param {import("./state.js").Environment} environment
   * @param {{signal: AbortSignal, isAlwaysOpen?: boolean}} options
   */
  constructor(environment, { signal, isAlwaysOpen = false }) {
    this.#environment = environment;
    this.#isAlwaysOpen = isAlwaysOpen;
    this.#form = new EnvironmentForm(environment);
    const stop = () => this.#outcome.of(() => environment.change("work.dismissEnvironment", {}));
    this.#stop = h("div", { class: "actions" }, environment.isOwner && button("Stop", stop), this.#outcome.element);
    this.#close = h("div", { class: "actions" }, button("Close", () => this.#putAway(), "small"));
    environment.addEventListener("change", () => this.#draw(), { signal });
    this.#draw();
  }

  /** To one line, for when the conversation goes on. News unfolds it. */
  fold() {
    if (this.element.contains(document.activeElement)) return;
    this.#isFolded = true;
    this.#putAway();
  }

  #unfold() {
    this.#isFolded = false;
    this.#draw();
    this.element.focus();
  }

  /** The settings may have changed under a finger that was on its way to the yes. @param {string} hash */
  #settle(hash) {
    if (this.#hash && hash !== this.#hash) {
      this.element.classList.add("settling");
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.element.classList.remove("settling"), SETTLE_MS);
    }
    this.#hash = hash;
  }

  #putAway() {
    this.#isNews = false;
    this.#draw();
  }

  #draw() {
    const state = this.#environment.value;
    if (!state) return;
    const { status } = state;
    if (status !== this.#status) {
      this.#isNews = status === "green" && this.#status !== null;
      this.#output.open = ["trying", "red", "broken"].includes(status);
      this.#status = status;
      this.#isFolded = false;
      fill(this.#bar, h("span", {}, STATES[status].title), button("Review", () => this.#unfold(), "small"));
    }
    this.#settle(state.settingsHash);
    this.element.classList.toggle("is-folded", this.#isFolded);
    const hadFocus = this.element.contains(document.activeElement);
    const isBrief = status === "green" && !this.#isAlwaysOpen;
    const last = status === "trying" ? this.#stop : isBrief ? this.#close : this.#form.element;
    this.element.hidden = !(this.#isAlwaysOpen || this.#environment.isUnsettled || this.#isNews);
    this.element.dataset.status = status;
    this.#head.show({ ...state, output: null }, () => head(state));
    this.#form.show(state);
    const output = state.output || status === "trying" ? [this.#output] : [];
    arrange(this.element, this.#isFolded ? [this.#bar] : [this.#head.element, ...output, last]);
    this.#showOutput(state.output || "Checking the base branch out…");
    if (hadFocus && !this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  /** It follows the end, unless the reader has scrolled away from there. @param {string} text */
  #showOutput(text) {
    const log = this.#log;
    const follows = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END;
    setText(log, text);
    if (follows) log.scrollTop = log.scrollHeight;
  }
}

/** @param {import("./state.js").State} state */
function head(state) {
  const { title, tag: label } = STATES[state.status];
  const commit = label && state.commit && h("span", { class: "hint" }, "at ", shortHash(state.commit));
  return [
    h("div", { class: "card-title", role: "status" }, icon("terminal"), h("strong", {}, title), label && tag(...label), commit),
    state.isDetecting && hint("Reading the repository…"),
    summary(state),
    state.status !== "trying" && state.notes.map((note) => callout("warning", h("p", {}, withGitOutput(note, withCode)))),
  ];
}

/** @param {import("./state.js").State} state */
function summary({ status, proposedBy, reason, managers, cause, isDetecting, testCommand }) {
  if (status === "green") return h("p", {}, cause);
  if (status === "red" || status === "broken") return callout("danger", h("p", {}, withGitOutput(cause, withCode)));
  if (status === "none") return !isDetecting && !testCommand && hint("With a test command, the server can verify work.");
  if (status !== "proposed") return null;
  if (!proposedBy) return hint(`Worked out from the repository${managers.length ? `, which uses ${managers.join(" and ")}` : ""}. ${AFTER_A_YES}`);
  return [
    hint(`Proposed by ${proposedBy}. What would change is marked. ${AFTER_A_YES}`),
    reason && h("p", { class: "card-note", dir: "auto" }, reason),
  ];
}
