import { command } from "../core/api.js";
import { silenced } from "../core/requests.js";
import { unsent } from "../phone/unsent.js";

const FIRST_DELAY_MS = 400;
const LONGEST_DELAY_MS = 8000;
const CONNECT_MS = 15_000;

/** The page's link to /sync. Emits each frame under its type, `hello_ok` on every connection, and `down`. */
export class Socket extends EventTarget {
  ready = false;
  /** Unlike `!ready`, this is false while the first connection is being made. */
  isDown = false;
  #link = null;
  #failures = 0;
  #timer;
  #silenceMs = CONNECT_MS;

  constructor() {
    super();
    const hurry = () => !this.#link && this.connect();
    addEventListener("online", hurry);
    addEventListener("offline", () => this.#retry());
    document.addEventListener("visibilitychange", () => !document.hidden && hurry());
    silenced.addEventListener("abort", () => this.#drop());
  }

  on(type, handle, signal) {
    this.addEventListener(type, (event) => handle(event.detail), { signal });
  }

  connect() {
    this.#drop();
    if (silenced.aborted) return;
    this.#link = new WebSocket(`${location.origin.replace(/^http/, "ws")}/sync`);
    this.#link.onopen = () => this.#write("hello", { auth: { kind: "session" } });
    this.#link.onmessage = (message) => this.#receive(JSON.parse(message.data));
    this.#link.onclose = () => this.#retry();
    this.#expectFrame(CONNECT_MS);
  }

  /** Dropped while the link is down, so subscribers send theirs again on `hello_ok`. */
  send(type, payload, address) {
    if (this.ready) this.#write(type, payload, address);
  }

  /** The address may hold a `projectId`, and a `requestId`, which comes back in an `error`. */
  #write(type, payload, address) {
    this.#link.send(JSON.stringify({ version: 1, type, ...address, payload }));
  }

  #receive({ type, payload, requestId }) {
    if (type === "hello_ok") this.#silenceMs = Math.max(2.5 * payload.heartbeatIntervalMs, CONNECT_MS);
    this.#expectFrame();
    if (type === "hello_ok") [this.ready, this.isDown] = [true, false];
    if (type === "heartbeat" && payload.kind === "ping") {
      this.#write("heartbeat", { ...payload, kind: "pong" });
    }
    if (type === "hello_ok") unsent.flush();
    if (type === "chat_subscribe" || type === "heartbeat") this.#failures = 0;
    // A refused origin looks the same as a lapsed sign-in. A command tells them apart, and leaves only on the second.
    if (type === "hello_error" || payload.code === "auth_failed") command("projects.list").catch(() => {});
    this.dispatchEvent(new CustomEvent(type, { detail: type === "error" ? { ...payload, requestId } : payload }));
  }

  #expectFrame(within = this.#silenceMs) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(), within);
  }

  #retry() {
    this.#drop();
    this.isDown = true;
    this.dispatchEvent(new CustomEvent("down"));
    const delay = Math.min(FIRST_DELAY_MS * 1.6 ** this.#failures++, LONGEST_DELAY_MS);
    this.#timer = setTimeout(() => this.connect(), delay * (0.75 + Math.random() / 2));
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#link) Object.assign(this.#link, { onopen: null, onmessage: null, onclose: null }).close();
    this.#link = null;
    this.ready = false;
  }
}
