import { command } from "../core/api.js";

/** What the page knows of one project's CTO. Emits `change` whenever it has been read again. */
export class Seat extends EventTarget {
  state = null;
  modelStatus = {};
  #reads = 0;
  #shown = 0;

  constructor(project) {
    super();
    this.project = project;
    this.canWrite = project.role !== "viewer";
  }

  get identity() {
    return this.state.identity;
  }

  get needsSetup() {
    const { completedAt, dismissedAt } = this.identity.onboardingState;
    return !completedAt && !dismissedAt;
  }

  call(action, args) {
    return command(action, args, { projectId: this.project.id });
  }

  async refresh() {
    const read = ++this.#reads;
    // Not awaited: asking a model's server can be slow, and the thread needn't wait for it.
    this.#refreshModelStatus(read);
    const state = await this.call("cto.getState");
    if (read < this.#shown) return;
    [this.state, this.#shown] = [state, read];
    this.dispatchEvent(new Event("change"));
  }

  async update(patch) {
    await this.call("cto.updateIdentity", { patch });
    await this.refresh();
  }

  /** Sends the opening turn if it is due. So it must follow a person's action, never an event, or it would loop. */
  async wake() {
    const session = await this.call("cto.ensureSession");
    await this.refresh();
    return session;
  }

  async chooseModel(modelPreferences) {
    await this.call("cto.updateIdentity", { patch: { modelPreferences } });
    await this.wake();
  }

  /** The catalog, with the offers that are ready first. */
  async offers() {
    const { offers } = await this.call("chat.modelCatalog");
    return offers.sort((a, b) => Boolean(a.problem) - Boolean(b.problem));
  }

  async #refreshModelStatus(read) {
    const status = await this.call("cto.getModelStatus").catch(() => null);
    if (!status || read !== this.#reads) return;
    this.modelStatus = status;
    this.dispatchEvent(new Event("model-status"));
  }
}
