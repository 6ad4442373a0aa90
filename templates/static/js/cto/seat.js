import { command } from "../core/api.js";

/** What the page knows of one project's CTO. Emits `change`, `model-status` and `caps` as each is read again. */
export class Seat extends EventTarget {
  state = null;
  modelStatus = {};
  caps = { caps: [], heldMessages: 0, members: [] };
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
    this.#readAside(read, "cto.getModelStatus", "modelStatus", "model-status");
    this.#readAside(read, "usage.listCaps", "caps", "caps");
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

  async #readAside(read, action, property, eventType) {
    const result = await this.call(action).catch(() => null);
    if (!result || read !== this.#reads) return;
    this[property] = result;
    this.dispatchEvent(new Event(eventType));
  }
}
