import { command } from "../core/api.js";
import { Latest } from "../core/latest.js";

const POLL_MS = 800;

/**
 * @typedef {Api.Result<"work.getEnvironment">} State
 * @typedef {State["services"][number]} Service
 */

/**
 * A project's environment, kept fresh. A trial's output sends no hint, so meanwhile it reads by the clock.
 * @extends {Latest<State>}
 */
export class Environment extends Latest {
  /** @type {number | undefined} */
  #timer;

  /**
   * @param {Api.Project} project
   * @param {import("../chat/socket.js").Socket} socket
   * @param {AbortSignal} signal
   */
  constructor(project, socket, signal) {
    super(() => command("work.getEnvironment", {}, { projectId: project.id }));
    this.project = project;
    this.isOwner = project.role === "owner";
    /** @param {{projectId: string}} change */
    const onChange = ({ projectId }) => projectId === project.id && this.refresh();
    socket.on("cto_changed", onChange, signal);
    socket.on("hello_ok", () => this.refresh(), signal);
    this.addEventListener("change", () => this.#pollIfBusy(), { signal });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** @returns {boolean} Whether there is a proposal, a trial or a failure to show. */
  get isUnsettled() {
    return this.value !== null && !["none", "green"].includes(this.value.status);
  }

  /**
   * Runs a command, and resolves once its effect is on show.
   * @template {Api.Action} A
   * @param {A} action
   * @param {Api.Args<A>} args
   */
  async change(action, args) {
    try {
      await command(action, args, { projectId: this.project.id });
    } finally {
      await this.refresh();
    }
  }

  #pollIfBusy() {
    clearTimeout(this.#timer);
    if (this.value?.status === "trying" || this.value?.isDetecting) this.#timer = setTimeout(() => this.refresh(), POLL_MS);
  }
}
