import { h, region, setText } from "../core/dom.js";
import { Latest } from "../core/latest.js";
import { Outcome, button, callout, hint } from "../core/widgets.js";
import { tag } from "../work/labels.js";
import { commandView } from "./command-form.js";

/** @typedef {Api.Result<"previews.get">} State */
/** @typedef {{board: import("../work/board.js").Board, seat: import("../cto/seat.js").Seat, signal: AbortSignal}} Context */
/** @typedef {{lane: {laneId: string, deletedAt?: string | null}}} Subject */

/** @type {Record<State["status"], [string, string]>} */
const STATUSES = {
  stopped: ["Stopped", ""],
  starting: ["Starting", "accent"],
  running: ["Running", "good"],
  failed: ["Failed", "bad"],
};
const POLL_MS = 1000;
const NEAR_THE_END = 40;

/** @param {State | null} state */
const isLive = (state) => state?.status === "starting" || state?.status === "running";

/**
 * Returns the Preview tab of a lane's page.
 * @param {Context} context
 */
export function previewPanel(context) {
  const panel = new Panel(context);
  return { content: panel.content, show: (/** @type {Subject} */ subject) => panel.show(subject) };
}

/** A lane's app: its state, the buttons that start, open and stop it, and its log. */
class Panel {
  #status = region("h3", { "aria-live": "polite" });
  #buttons = region("div", { class: "actions" });
  #notes = region("div", { class: "stack tight" });
  #command = region("div", { class: "stack tight preview-command" });
  #outcome = new Outcome();
  #log = h("pre", { class: "plain preview-log", tabIndex: 0, role: "group", "aria-label": "Log", hidden: true });
  content = [
    h("div", { class: "preview-bar" }, this.#status.element, this.#buttons.element),
    this.#outcome.element,
    this.#notes.element,
    this.#command.element,
    this.#log,
  ];
  #board;
  #seat;
  #laneId = "";
  #isDeleted = false;
  /** @type {Latest<State>} */
  #state = new Latest(() => this.#board.call("previews.get", { laneId: this.#laneId }));

  /** @param {Context} context */
  constructor({ board, seat, signal }) {
    this.#board = board;
    this.#seat = seat;
    this.#state.addEventListener("change", () => this.#draw(), { signal });
    // The page calls `show` every few seconds, which is too seldom for a log.
    const timer = setInterval(() => this.#isWatched && isLive(this.#state.value) && this.#state.refresh(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  /** @param {Subject} subject */
  show({ lane }) {
    this.#laneId = lane.laneId;
    this.#isDeleted = Boolean(lane.deletedAt);
    if (this.#isDeleted) this.#draw();
    else void this.#state.refresh();
  }

  get #isWatched() {
    return !document.hidden && !this.#isDeleted && !this.#log.parentElement?.hidden;
  }

  #draw() {
    const state = this.#isDeleted ? null : this.#state.value;
    const problem = this.#isDeleted ? "This lane has been deleted." : this.#state.error?.message;
    const isOffered = state !== null && !state.obstacle;
    this.#status.show(state?.status, () => ["Preview", state && tag(...STATUSES[state.status])]);
    this.#buttons.show([state?.status, state?.openPath, isOffered, state?.runCommand], () => state && this.#buttonsFor(state));
    this.#notes.show([problem, state?.status, state?.reason, state?.obstacle], () => [
      problem && callout("warning", problem),
      state && noteOn(state),
    ]);
    const save = this.#seat.isOwner ? (/** @type {string} */ runCommand) => this.#save(runCommand) : null;
    this.#command.show([isOffered, state?.runCommand], () => isOffered && commandView(state, save));
    this.#showLog(state?.log ?? "");
  }

  /** @param {State} state */
  #buttonsFor(state) {
    if (!isLive(state)) {
      return !state.obstacle && state.runCommand && button("Start", () => this.#act("previews.start"), "primary");
    }
    return [
      state.openPath && h("a", { class: "button primary", href: state.openPath, target: "_blank", rel: "noopener" }, "Open"),
      button("Restart", () => this.#act("previews.restart")),
      button("Stop", () => this.#act("previews.stop")),
    ];
  }

  /** @param {"previews.start" | "previews.restart" | "previews.stop"} action */
  #act(action) {
    return this.#outcome.of(async () => {
      await this.#board.call(action, { laneId: this.#laneId });
      await this.#state.refresh();
    }, action);
  }

  /** @param {string} runCommand */
  async #save(runCommand) {
    await this.#board.call("previews.setCommand", { runCommand });
    await this.#state.refresh();
    if (isLive(this.#state.value)) this.#outcome.show("Saved. Restart the preview to use it.");
  }

  /** Follows the end of the log, unless the reader has scrolled up. @param {string} text */
  #showLog(text) {
    const log = this.#log;
    const wasAtTheEnd = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END;
    log.hidden = !text;
    setText(log, text);
    if (wasAtTheEnd) log.scrollTop = log.scrollHeight;
  }
}

/** @param {State} state */
function noteOn({ status, reason, obstacle }) {
  if (obstacle) return callout("warning", obstacle);
  if (status === "failed") return callout("danger", reason);
  if (status === "running") return hint("Use Open, since an address in the log works only inside the sandbox. It stops when nobody uses it.");
  if (status === "starting") return hint("Waiting for the app to answer.");
  return hint(reason || "Run this lane’s app as it is now, and try it in your browser.");
}
