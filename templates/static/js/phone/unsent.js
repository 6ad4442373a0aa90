import { command, newCommandId } from "../core/api.js";
import { keep, recall } from "../core/storage.js";
import "./other-tabs.js";

const KEY = "unsent";
const RETRY_MS = 5000;
/** The server remembers a `commandId` for 90 days. After that, a message whose reply was lost would go twice. */
const LONGEST_WAIT_MS = 60 * 24 * 60 * 60_000;
const WAITED_TOO_LONG = "It has waited for over 60 days. See whether the chat has it before you try again.";

/**
 * Messages that wait for the server, in this browser's storage. Each has a `commandId`, so it runs once however
 * many tabs send it. Emits `change`.
 */
class Unsent extends EventTarget {
  #sending = false;
  #timer;

  constructor() {
    super();
    addEventListener("storage", () => this.dispatchEvent(new Event("change")));
    addEventListener("online", () => this.flush());
  }

  get all() {
    return recall(KEY) ?? [];
  }

  of(sessionId) {
    return this.all.filter((message) => message.sessionId === sessionId);
  }

  /** Takes `projectId`, `sessionId`, `text`, `attachments` and `commandId`. */
  add(message) {
    const others = this.all.filter(({ commandId }) => commandId !== message.commandId);
    if (!this.#store([...others, { ...message, queuedAt: Date.now() }])) throw new Error("The server is away, and this browser has no room for it.");
    this.flush();
  }

  discard(commandId) {
    this.#store(this.all.filter((message) => message.commandId !== commandId));
    this.flush();
  }

  retry(commandId) {
    this.#change(commandId, { problem: null, commandId: newCommandId(), queuedAt: Date.now() }); // the old id would get the old refusal
    this.flush();
  }

  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    try {
      for (let message; (message = this.#next()); ) await this.#send(message);
    } catch {
      this.#timer = setTimeout(() => this.flush(), RETRY_MS);
    }
    this.#sending = false;
  }

  /** One that was refused holds up those behind it in its chat, so that none overtakes it. */
  #next() {
    const { all } = this;
    return all.find(({ sessionId }) => !all.some((other) => other.problem && other.sessionId === sessionId));
  }

  async #send({ projectId, sessionId, text, attachments, commandId, queuedAt }) {
    if (Date.now() - queuedAt > LONGEST_WAIT_MS) return this.#change(commandId, { problem: WAITED_TOO_LONG });
    try {
      await command(`${projectId ? "chat" : "personalChats"}.send`, { sessionId, text, attachments }, { projectId, commandId });
      this.discard(commandId);
    } catch (error) {
      if (isAway(error) || error.code === "auth_failed" || isOfEndedSignIn(error)) throw error;
      this.#change(commandId, { problem: error.message });
    }
  }

  #change(commandId, fields) {
    const changed = this.all.map((message) => (message.commandId === commandId ? { ...message, ...fields } : message));
    if (!this.#store(changed)) throw new Error("This browser’s storage is full.");
  }

  #store(messages) {
    const stored = keep(KEY, messages.length ? messages : null);
    this.dispatchEvent(new Event("change"));
    return stored;
  }
}

/** The browser has signed in again, perhaps as someone else. The server takes nothing from a page of before. */
const isOfEndedSignIn = ({ code, message }) => code === "forbidden_command" && message.startsWith("CSRF");

export const isAway = ({ code }) => ["unreachable", "host_unavailable"].includes(code);

export const unsent = new Unsent();
