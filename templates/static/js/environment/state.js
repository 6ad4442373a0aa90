import { command } from "../core/api.js";
import { Latest } from "../core/latest.js";

const POLL_MS = 800;

/**
 * @typedef {object} Service
 * @property {string} name
 * @property {number} port
 * @property {string} command
 * @property {Record<string, string>} variables
 *
 * @typedef {object} Settings
 * @property {string} setupCommand
 * @property {string} testCommand
 * @property {string[]} hosts
 * @property {Record<string, string>} variables
 * @property {Service[]} services
 * @property {string[]} copiedFiles
 *
 * @typedef {Settings & Record<string, any>} State What `work.getEnvironment` gives.
 */

/** A project's environment, kept fresh. A trial's output sends no hint, so meanwhile it reads by the clock. */
export class Environment extends Latest {
  #timer;

  /**
   * @param {{id: string, role: string}} project
   * @param {import("../chat/socket.js").Socket} socket
   * @param {AbortSignal} signal
   */
  constructor(project, socket, signal) {
    super(() => command("work.getEnvironment", {}, { projectId: project.id }));
    this.project = project;
    this.isOwner = project.role === "owner";
    socket.on("cto_changed", ({ projectId }) => projectId === project.id && this.refresh(), signal);
    socket.on("hello_ok", () => this.refresh(), signal);
    this.addEventListener("change", () => this.#pollIfBusy(), { signal });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** @returns {boolean} Whether there is a proposal, a trial or a failure to show. */
  get isUnsettled() {
    return Boolean(this.value) && !["none", "green"].includes(this.value.status);
  }

  /**
   * Runs a command, and resolves once its effect is on show.
   * @param {string} action
   * @param {object} [args]
   */
  async change(action, args = {}) {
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
