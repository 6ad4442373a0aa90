import { command } from "../core/api.js";

/**
 * What the page knows of one project's CTO. Emits `change`, `model-status`, `caps`, `walls` and `hand` as each is
 * read again, and `forgotten` when copies of memory must go.
 */
export class Seat extends EventTarget {
  state = null;
  modelStatus = {};
  caps = { caps: [], heldMessages: 0, members: [] };
  walls = { requests: [] };
  /** The note with which the CTO asks for a person. */
  raisedHand = null;
  #reads = 0;
  #shown = 0;
  #capReads = 0;
  #wallReads = 0;
  #wallsShown = 0;

  constructor(project) {
    super();
    this.project = project;
    this.canWrite = project.role !== "viewer";
    this.isOwner = project.role === "owner";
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
    this.#readModelStatus(read);
    this.refreshCaps().catch(() => {}); // the next change reads them again
    this.refreshWalls().catch(() => {});
    await this.readState(read);
    if (this.state.sessionId) this.#readHand(read);
  }

  /** All that it takes to open the thread. */
  async readState(read = ++this.#reads) {
    const state = await this.call("cto.getState");
    if (read < this.#shown) return;
    [this.state, this.#shown] = [state, read];
    this.dispatchEvent(new Event("change"));
  }

  async refreshCaps() {
    const read = ++this.#capReads;
    const caps = await this.call("usage.listCaps");
    if (read !== this.#capReads) return;
    this.caps = caps;
    this.dispatchEvent(new Event("caps"));
  }

  async refreshWalls() {
    const read = ++this.#wallReads;
    const [settings, { requests }] = await Promise.all([this.call("walls.getSettings"), this.call("walls.listRequests")]);
    if (read < this.#wallsShown) return;
    [this.walls, this.#wallsShown] = [{ ...settings, requests }, read];
    this.dispatchEvent(new Event("walls"));
  }

  /** With neither `usd` nor `tokens`, the cap is removed. */
  async setCap({ scope, ...cap }) {
    await (scope === "server" ? command("usage.setUserCap", cap) : this.call("usage.setCap", cap));
    await this.refreshCaps();
  }

  async update(patch, base) {
    await this.call("cto.updateIdentity", { patch, base });
    await this.refresh();
  }

  /** Sends the opening turn if it is due. So it must follow a person's action, never an event, or it would loop. */
  async wake() {
    const session = this.needsSetup ? null : await this.call("cto.ensureSession");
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

  async #readHand(read) {
    const lifecycle = await this.call("chat.getLifecycle", { sessionId: this.state.sessionId }).catch(() => null);
    if (!lifecycle || read !== this.#shown) return;
    this.raisedHand = lifecycle.attentionNote;
    this.dispatchEvent(new Event("hand"));
  }

  async #readModelStatus(read) {
    const status = await this.call("cto.getModelStatus").catch(() => null);
    if (!status || read !== this.#reads) return;
    this.modelStatus = status;
    this.dispatchEvent(new Event("model-status"));
  }
}
