import { command, newCommandId } from "../core/api.js";
import { h } from "../core/dom.js";
import { Composer } from "./composer.js";
import { History } from "./history.js";
import { Scroller } from "./scroller.js";
import { Timeline } from "./timeline.js";

const ENDINGS = { completed: "has answered", interrupted: "was interrupted", failed: "could not answer" };

/** One live chat: its timeline and, for those who may write, its composer. */
export class Chat {
  #options;
  #life = new AbortController();
  #announcer = h("p", { class: "visually-hidden", role: "status" });
  #timeline;
  #history;
  #scroller;
  #composer = null;
  #subscribed = false;
  #retrying = false;

  /**
   * Takes `socket`, `projectId`, `sessionId`, `canWrite`, `draftKey`, `commands`, `assistant()` (a name and an avatar),
   * `openModelSettings()`, a `banner` to show above the composer, and optionally `retryInstead(message, ending)`,
   * which resolves to true if it has dealt with a retry.
   */
  constructor(options) {
    this.#options = options;
    const { socket, canWrite, assistant, openModelSettings, draftKey, commands, banner } = options;
    const { signal } = this.#life;
    const actions = {
      openModelSettings,
      retry: (message, ending) => this.#composer.report(() => this.#retry(message, ending)),
      decide: async (itemId, decision) => void (await this.#call("chat.approve", { itemId, decision })),
    };
    this.#timeline = new Timeline({ assistant, ...(canWrite && actions) });
    this.#history = new History({
      timeline: this.#timeline,
      scroller: () => this.#scroller,
      fetchPage: (beforeOffset) => this.#call("chat.getEventHistoryPage", { beforeOffset, render: true }),
      signal,
    });
    const content = h("div", { class: "column" }, this.#history.element, this.#timeline.element);
    this.#scroller = new Scroller(content, { onNearTop: () => this.#history.loadIfNear(), signal });
    if (canWrite) {
      const stop = async () => void (await this.#call("chat.interrupt", { mode: "stop_only" }));
      this.#composer = new Composer({ draftKey, commands, stop, send: (text, id) => this.#send(text, id) });
      document.addEventListener("keydown", (event) => this.#stopOnEscape(event), { signal });
    }
    const readOnly = h("p", { class: "read-only" }, "You can read this thread. An owner can let you write in it.");
    const dock = h("div", { class: "dock column" }, banner, this.#composer?.element ?? readOnly);
    this.element = h("div", { class: "chat" }, this.#scroller.element, dock, this.#announcer);

    const ours = (handle) => (payload) => payload.sessionId === options.sessionId && handle(payload);
    const live = (handle) => ours((payload) => this.#subscribed && handle(payload));
    socket.on("hello_ok", () => this.#subscribe(), signal);
    socket.on(
      "chat_subscribe",
      ours((snapshot) => this.#onSnapshot(snapshot)),
      signal,
    );
    socket.on(
      "chat_event",
      live((envelope) => this.#onEvent(envelope)),
      signal,
    );
    socket.on(
      "chat_render",
      live((rendered) => this.#timeline.append([], [rendered])),
      signal,
    );
    this.#subscribe();
    this.assistantChanged();
  }

  assistantChanged() {
    this.#timeline.redraw();
    if (this.#composer) this.#composer.placeholder = `Message ${this.#options.assistant().name}`;
  }

  focus() {
    this.#composer?.focus();
  }

  close() {
    this.#life.abort();
    this.#options.socket.send("chat_unsubscribe", { sessionId: this.#options.sessionId });
  }

  #call(action, args, commandId) {
    const { projectId, sessionId } = this.#options;
    return command(action, { sessionId, ...args }, { projectId, commandId });
  }

  async #send(text, commandId) {
    await this.#call("chat.send", { text }, commandId);
    this.#scroller.toEnd();
  }

  async #retry(message, ending) {
    if (this.#retrying) return;
    this.#retrying = true;
    try {
      if (!(await this.#options.retryInstead?.(message, ending))) await this.#send(message.text, newCommandId());
    } finally {
      this.#retrying = false;
    }
  }

  #stopOnEscape(event) {
    if (event.key !== "Escape" || event.defaultPrevented || event.isComposing || event.repeat) return;
    const covered = document.querySelector("dialog[open]") || this.element.closest("[inert]");
    if (this.#timeline.busy && !covered) this.#composer.stop();
  }

  #subscribe() {
    const { socket, projectId, sessionId } = this.#options;
    this.#subscribed = false;
    socket.send("chat_subscribe", { sessionId, render: true, afterSequence: this.#timeline.resumeAfter }, projectId);
  }

  #onSnapshot({ events, rendered }) {
    this.#subscribed = true;
    this.#timeline.append(events, rendered);
    if (this.#composer) this.#composer.busy = this.#timeline.busy;
    if (this.#scroller.following) this.#scroller.toEnd();
    this.#history.restart();
  }

  #onEvent(envelope) {
    const { type, status } = envelope.event;
    this.#timeline.append([envelope]);
    if (this.#composer) this.#composer.busy = this.#timeline.busy;
    if (type === "user_message") this.#announce("");
    if (type === "approval_request") this.#announce("needs an approval");
    if (type !== "done") return;
    this.#announce(ENDINGS[status]);
    // A page that stays open for weeks starts over from the newest events, at a moment when no one will notice.
    if (this.#timeline.full && this.#scroller.following) {
      this.#timeline.clear();
      this.#subscribe();
    }
  }

  #announce(news) {
    this.#announcer.textContent = news && `${this.#options.assistant().name} ${news}.`;
  }
}
