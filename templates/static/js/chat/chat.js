import { newCommandId } from "../core/api.js";
import { setServerTime } from "../core/clock.js";
import { h } from "../core/dom.js";
import { projectScope } from "../core/scope.js";
import { workUrl } from "../cto/links.js";
import { ChatCopy } from "../phone/chat-copy.js";
import { unsentList } from "../phone/unsent-list.js";
import { isAway, unsent } from "../phone/unsent.js";
import { Announcer, REQUESTS } from "./announcer.js";
import { Composer } from "./composer.js";
import { ContextGauge } from "./context-gauge.js";
import { asksToStop } from "./escape.js";
import { Finder } from "./finder.js";
import { History } from "./history.js";
import { helpNote } from "./notes.js";
import { QueueBar } from "./queue-bar.js";
import { Scroller } from "./scroller.js";
import { Timeline } from "./timeline.js";
import { ChatTools } from "./tools.js";

const FIRST_PAGE_BYTES = 48 * 1024; // a few screens, since drawing the turns is most of opening a chat
const TICK_MS = 500;
const READ_ONLY = "You can read this thread. An owner can let you write in it.";

/** One live chat: its timeline, schedules and terminals and, for those who may write, its composer. */
export class Chat {
  gauge = new ContextGauge();
  #options;
  #scope;
  #life = new AbortController();
  #announcer;
  #timeline;
  #history;
  #scroller;
  #finder;
  #copy;
  #sought = null;
  #composer = null;
  #queueBar = null;
  #subscribed = false;
  #retrying = false;
  #markLoaded;
  loaded = new Promise((resolve) => (this.#markLoaded = resolve));

  /**
   * Takes `socket`, a `projectId` or else a `scope`, `sessionId`, `canWrite` or else `whyReadOnly`, `draftKey`,
   * `commands(chat)`, `settings` for the composer, `toolsElsewhere` if the page places `tools.buttons` itself,
   * `assistant()` (a name and an avatar), `banners` to show above the composer, an `environment` and an `outbox` below the thread,
   * `openModelSettings()`, `retryOpening()`, `onTurnEnded()`, `recalledItem(item)` to draw one,
   * `whyNotStarted()` for the words of a turn that waits,
   * `toolCard(call, result)` for what to show below a tool's row, `onErased()`, `onLatest()` for when the reader goes
   * back to the end, `stopClearsQueue`, and `onRefused(reason)` for when the server will not let this person follow.
   */
  constructor(options) {
    this.#options = options;
    this.#scope = options.scope ?? projectScope(options.projectId);
    const { socket, canWrite, assistant, recalledItem, toolCard, whyNotStarted, openModelSettings, banners } = options;
    const { signal } = this.#life;
    this.#announcer = new Announcer(assistant);
    const actions = {
      openModelSettings,
      call: (action, args) => this.#call(action, args),
      retry: (message) => this.#composer.report(() => this.#retry(message)),
    };
    const proofUrl = (chat) => workUrl(options.projectId, { chat, tab: "proof" });
    const host = { assistant, recalledItem, toolCard, proofUrl, whyNotStarted };
    const fetchPage = (beforeOffset) => this.#call("chat.getEventHistoryPage", { beforeOffset, render: true });
    const onJump = () => {
      this.showLatest();
      this.focus();
    };
    this.#timeline = new Timeline({ ...host, ...(canWrite && actions) });
    this.#history = new History({ timeline: this.#timeline, scroller: () => this.#scroller, fetchPage, signal });
    this.#copy = new ChatCopy(options.projectId, options.sessionId, () => fetchPage(this.#timeline.newest + 1));
    const below = [options.environment?.element, options.outbox?.element, unsentList(options.sessionId, signal)];
    const content = h("div", { class: "column" }, this.#history.element, this.#timeline.element, below);
    this.#scroller = new Scroller(content, { onNearTop: () => this.#history.loadIfNear(), onJump, signal });
    const live = { timeline: this.#timeline, history: this.#history, scroller: this.#scroller };
    this.#finder = new Finder({ ...live, host, fetchPage, onLeave: onJump });
    const returnFocus = () => this.focus();
    this.tools = new ChatTools({ socket, scope: this.#scope, call: actions.call, canWrite, returnFocus, signal });
    const tools = !options.toolsElsewhere && this.tools.buttons;
    const readOnly = () => [h("p", { class: "read-only" }, options.whyReadOnly ?? READ_ONLY), tools];
    const dock = h("div", { class: "dock column" }, banners, canWrite ? this.#writingTools(tools) : readOnly());
    const parts = [this.#finder.element, dock, this.tools.panel.element, this.#announcer.element];
    this.element = h("div", { class: "chat" }, parts);
    this.#composer?.takeFilesDroppedOn(this.element);

    const ticker = setInterval(() => this.#timeline.tick(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(ticker));
    this.#listen();
    this.#subscribe();
    if (socket.isDown) this.#showCopy();
    this.assistantChanged();
  }

  get busy() {
    return this.#timeline.busy;
  }

  assistantChanged() {
    this.#timeline.redraw();
    if (this.#composer) this.#composer.placeholder = `Message ${this.#options.assistant().name}`;
  }

  focus() {
    this.#composer?.focus();
  }

  /** Runs an action, and shows above the composer how it went. */
  report(action) {
    return this.#composer.report(action);
  }

  addNote(element) {
    this.#timeline.addNote(element);
    this.showLatest();
    this.#announcer.say(element.innerText);
  }

  /** Takes a `place`, however far back, and the `words` to mark there. */
  showPlace(request) {
    this.#uncover();
    if (this.#timeline.newest === null) this.#sought = request;
    else this.#finder.show(request);
  }

  showLatest() {
    this.#sought = null;
    this.#finder.leave();
    this.#scroller.toEnd();
    this.#options.onLatest?.();
  }

  /** Goes to the card with this id or else the first that waits, however far back. Tells whether there is one. */
  async showWhatWaits(id) {
    this.#uncover();
    this.showLatest();
    const { requests } = await this.#call("chat.pendingInputs").catch(() => ({ requests: [] }));
    const wanted = requests.find(({ itemId }) => itemId === id) ?? requests[0];
    const card = () => this.#timeline.pendingCards.find(({ itemId }) => itemId === wanted?.itemId);
    await this.loaded;
    await this.#history.loadWhile(() => wanted && !card());
    const { outbox } = this.#options;
    const waiting = outbox?.has(id) ? outbox.unfold(id) : (card()?.element ?? outbox?.unfold());
    if (waiting) this.#scroller.reveal(waiting);
    else this.#scroller.toEnd();
    return Boolean(waiting);
  }

  close() {
    this.#life.abort();
    this.#finder.leave();
    this.#options.socket.send("chat_unsubscribe", { sessionId: this.#options.sessionId });
  }

  /** On a phone, or when it is enlarged, the terminal takes the thread's place. */
  #uncover() {
    if (this.tools.panel.isOpen && !this.#finder.element.offsetHeight) this.tools.toggleTerminal();
  }

  #writingTools(tools) {
    const help = {
      name: "help",
      description: "List the commands and keys",
      run: () => this.addNote(helpNote(commands)),
    };
    const commands = [...this.#options.commands(this), help].sort((a, b) => a.name.localeCompare(b.name));
    this.#queueBar = new QueueBar({
      call: (action, args) => this.#call(action, args),
      report: (action) => this.#composer.report(action),
      returnFocus: () => this.focus(),
    });
    this.#composer = new Composer({
      draftKey: this.#options.draftKey,
      commands,
      tools,
      settings: this.#options.settings,
      upload: (file) => this.#scope.call("chat.saveTempAttachment", file),
      send: (message) => this.#send(message),
      stop: () => this.#stop(),
    });
    document.addEventListener("keydown", (event) => asksToStop(event, this) && this.#stop(), { signal: this.#life.signal });
    return [this.#queueBar.element, this.#composer.element];
  }

  #listen() {
    const { socket, sessionId, onRefused } = this.#options;
    const ours = (handle) => (payload) => payload.sessionId === sessionId && handle(payload);
    const live = (handle) => ours((payload) => this.#subscribed && handle(payload));
    const handlers = {
      hello_ok: () => this.#subscribe(),
      down: () => this.#showCopy(),
      error: ({ requestId, message }) => requestId === sessionId && onRefused(message),
      chat_subscribe: ours((snapshot) => this.#onSnapshot(snapshot)),
      chat_event: live((envelope) => this.#onEvent(envelope)),
      chat_render: live((rendered) => this.#timeline.append([], [rendered])),
    };
    for (const [type, handle] of Object.entries(handlers)) socket.on(type, handle, this.#life.signal);
  }

  #call(action, args, commandId) {
    return this.#scope.call(action, { sessionId: this.#options.sessionId, ...args }, commandId);
  }

  async #send({ text, attachments, commandId, steer }) {
    const { projectId, sessionId, socket } = this.#options;
    const hold = () => unsent.add({ projectId, sessionId, text, attachments, commandId });
    const holdIfAway = (error) => (isAway(error) ? hold() : Promise.reject(error));
    if (steer) await this.#call("chat.steer", { text, attachments }, commandId);
    else if (socket.isDown || unsent.of(sessionId).length) hold();
    else await this.#call("chat.send", { text, attachments }, commandId).catch(holdIfAway);
    this.showLatest();
  }

  async #showCopy() {
    const page = this.#timeline.newest === null && (await this.#copy.read());
    if (!page || this.#timeline.newest !== null || this.#options.socket.ready) return;
    this.#timeline.append(page.events, page.rendered);
    this.#drawDock();
    this.#scroller.toEnd();
  }

  async #retry({ text, attachments = [], origin }) {
    if (this.#retrying) return;
    this.#retrying = true;
    try {
      const again = { text, attachments: attachments.map(({ path }) => ({ path })), commandId: newCommandId() };
      await (origin === "opening" ? this.#options.retryOpening() : this.#send(again));
    } finally {
      this.#retrying = false;
    }
  }

  #stop() {
    return this.#queueBar.stop(this.#options.stopClearsQueue ? "stop_and_clear" : "stop_only");
  }

  #subscribe() {
    const { socket, sessionId } = this.#options;
    this.#subscribed = false;
    const request = { sessionId, render: true, maxBytes: FIRST_PAGE_BYTES, afterSequence: this.#timeline.resumeAfter };
    this.#scope.subscribe(socket, "chat_subscribe", request, sessionId);
  }

  #onSnapshot({ events, rendered, session, capturedAt, truncated }) {
    if (events.some((envelope) => this.#outdates(envelope))) return this.#reload();
    this.#subscribed = true;
    this.#markLoaded();
    setServerTime(capturedAt);
    this.#timeline.append(events, rendered);
    this.gauge.show(session);
    this.#drawDock();
    if (this.#scroller.following) this.#scroller.toEnd();
    this.#history.restart();
    // A long answer fills the first page, and what is queued behind it was sent before that.
    if (truncated && session.status === "active") this.#history.loadWhile(() => this.#timeline.oldest === events[0].sequence);
    this.#copy.renewSoon();
    if (this.#sought) this.#finder.show(this.#sought);
    this.#sought = null;
  }

  /** An erasure alters only what was loaded before it, so the thread that is loaded afresh starts no second reload. */
  #outdates({ sequence, event }) {
    return event.type === "transcript_erased" && sequence > (this.#timeline.newest ?? Infinity);
  }

  #reload() {
    this.#sought ??= this.#finder.request;
    this.#finder.leave();
    this.#timeline.clear();
    this.#announcer.say("Something was forgotten, so the thread is loaded again.");
    this.#scroller.toEnd();
    this.#subscribe();
    this.#options.onErased?.();
  }

  #onEvent(envelope) {
    if (this.#outdates(envelope)) return this.#reload();
    const { event } = envelope;
    this.#timeline.append([envelope]);
    this.#drawDock();
    // A card that folds up pulls the view upwards, which must not pass for the reader's own scrolling.
    if (event.type === "pending_input_resolved" && this.#scroller.following) this.#scroller.toEnd();
    this.#announcer.follow(event);
    if ((event.type === "user_message" && !event.origin) || event.type in REQUESTS) this.#options.outbox?.fold();
    if ((event.type === "user_message" && !event.origin) || event.type in REQUESTS) this.#options.environment?.fold();
    if (event.type === "context_compact") {
      this.gauge.show({});
      this.#composer?.clearConfirmation();
    }
    if (["user_message", "done"].includes(event.type)) this.#copy.renewSoon();
    if (event.type === "done") this.#onDone(event);
  }

  #onDone(event) {
    if (event.contextWindow) this.gauge.show(event);
    this.#options.onTurnEnded?.();
    // A page that stays open for weeks starts over from the newest events, at a moment when no one will notice.
    if (this.#timeline.full && this.#scroller.following && !this.busy && !this.#timeline.pendingCards.length) {
      this.#timeline.clear();
      this.#subscribe();
    }
  }

  #drawDock() {
    if (!this.#composer) return;
    this.#composer.busy = this.busy;
    this.#queueBar.show(this.#timeline);
  }
}
