import { command } from "../core/api.js";
import { workUrl } from "../cto/links.js";

const POLL_MS = 4000;
const HINT_DELAY_MS = 250;
const RESTS_PER_READ = 5;
const [PAGE, MOST] = [100, 500];

/**
 * A project's chats and lanes, kept fresh. Commits, timers and the CLI send no hint, so it also reads by the clock.
 * Emits `read` after each attempt, and before that `change` if anything is new.
 */
export class Board extends EventTarget {
  /** Each chat, and each lane that has none. */
  entries = [];
  drafts = [];
  landings = { queued: [], ended: [], redBases: [] };
  plans = [];
  loaded = false;
  hasOlder = false;
  error = null;
  #life = new AbortController();
  #limit = PAGE;
  #known;
  #timer;
  #hint = null;
  #reads = 0;
  #shown = 0;

  constructor(project, socket) {
    super();
    this.project = project;
    const { signal } = this.#life;
    socket.on("cto_changed", ({ projectId }) => projectId === project.id && this.#refreshSoon(), signal);
    socket.on("hello_ok", () => this.#refreshSoon(), signal);
    document.addEventListener("visibilitychange", () => !document.hidden && this.#refreshSoon(), { signal });
    this.#refreshSoon(2 * HINT_DELAY_MS); // the thread opens first
  }

  /** What needs a person, and is not snoozed. */
  get waiting() {
    return this.entries.filter(({ needsPerson, chat }) => needsPerson && !chat?.lifecycle.snoozedUntil);
  }

  call(action, args) {
    return command(action, args, { projectId: this.project.id });
  }

  /** Runs a command, and resolves once its effect is on show. */
  async change(action, args) {
    const result = await this.call(action, args);
    await this.refresh();
    return result;
  }

  showOlder() {
    this.#limit = Math.min(this.#limit + PAGE, MOST);
    return this.refresh();
  }

  async refresh() {
    const { signal } = this.#life;
    const [read, began] = [++this.#reads, performance.now()];
    clearTimeout(this.#timer);
    const answers = await Promise.all([
      this.call("work.list", { limit: this.#limit }),
      this.call("lanes.list", { includeArchived: true }),
      this.call("walls.listRequests", { ended: 0 }),
      this.call("landings.list"),
      this.call("plans.list"),
    ]).catch((error) => error);
    if (signal.aborted || read < this.#shown) return;
    this.#shown = read;
    this.error = answers instanceof Error ? answers : null;
    if (!this.error) this.#take(...answers);
    this.dispatchEvent(new Event("read"));
    // A long roster on a busy server is read less often.
    const rest = Math.max(POLL_MS, RESTS_PER_READ * (performance.now() - began));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), this.error ? POLL_MS : rest);
  }

  close() {
    this.#life.abort();
    clearTimeout(this.#timer);
    clearTimeout(this.#hint);
  }

  #take({ total, chats }, { lanes }, { requests }, landings, { plans }) {
    const state = JSON.stringify([total, chats, lanes, requests, landings, plans]);
    if (state === this.#known) return;
    [this.#known, this.loaded, this.drafts] = [state, true, requests];
    this.landings = landings;
    this.plans = plans;
    this.hasOlder = total > chats.length && this.#limit < MOST;
    const inUse = new Set(chats.map(({ lane }) => lane.laneId));
    const bare = lanes.filter(({ laneId, isPrimary }) => !isPrimary && !inUse.has(laneId));
    // A lane's draft counts once, for its latest chat.
    const held = new Set(requests.filter(({ status }) => status === "held").map(({ payload }) => payload.laneId));
    this.entries = [...chats.map((chat) => [chat.lane, chat]), ...bare.map((lane) => [lane, null])].map(([lane, chat]) => {
      const hasDraft = held.delete(lane.laneId);
      return {
        key: chat?.sessionId ?? lane.laneId,
        title: chat ? chat.title || "Untitled chat" : lane.name,
        url: workUrl(this.project.id, chat ? { chat: chat.sessionId } : { lane: lane.laneId }),
        needsPerson: hasDraft || chat?.lifecycle.phase === "needs_you",
        hasDraft,
        queued: landings.queued.find(({ laneId }) => laneId === lane.laneId),
        chat,
        lane,
      };
    });
    this.dispatchEvent(new Event("change"));
  }

  #refreshSoon(delay = HINT_DELAY_MS) {
    this.#hint ??= setTimeout(() => {
      this.#hint = null;
      this.refresh();
    }, delay);
  }
}
