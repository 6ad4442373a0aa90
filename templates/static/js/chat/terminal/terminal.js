import { h, setText } from "../../core/dom.js";
import { Outcome } from "../../core/widgets.js";
import { Keyboard } from "./keyboard.js";
import { Screen } from "./screen.js";
import { orderedWriter } from "./writer.js";

const RESIZE_PAUSE_MS = 120;

/** One live terminal. */
export class Terminal {
  #life = new AbortController();
  #screen = new Screen();
  #status = h("p", { class: "terminal-status", role: "status" }, "Starting…");
  #outcome = new Outcome();
  element = h("div", { class: "terminal" }, this.#screen.element, this.#status, this.#outcome.element);
  #options;
  #keyboard = null;
  #running = true;
  #resizing;

  /** Takes `ptyId`, `socket`, `scope`, `call(action, args)` and `canWrite`. */
  constructor(options) {
    this.#options = options;
    const { ptyId, socket, scope, canWrite } = options;
    const { signal } = this.#life;
    const subscribe = () => scope.subscribe(socket, "terminal_subscribe", { ptyId }, ptyId);
    socket.on("terminal_screen", (frame) => frame.ptyId === ptyId && this.#onFrame(frame), signal);
    socket.on("error", ({ requestId, message }) => requestId === ptyId && this.#end(message), signal);
    socket.on("down", () => this.#running && setText(this.#status, "Reconnecting…"), signal);
    socket.on("hello_ok", subscribe, signal);
    subscribe();
    if (canWrite) this.#takeKeys();
    const observer = new ResizeObserver(() => {
      this.#screen.keepFollowing();
      this.#fitSoon();
    });
    observer.observe(this.#screen.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  get ptyId() {
    return this.#options.ptyId;
  }

  focus() {
    (this.#keyboard && this.#running ? this.#keyboard : this.#screen.element).focus();
  }

  close() {
    this.#life.abort();
    clearTimeout(this.#resizing);
    this.#options.socket.send("terminal_unsubscribe", { ptyId: this.ptyId });
  }

  #takeKeys() {
    const write = orderedWriter(
      (data) => this.#call("chat.terminalWrite", { data }),
      (error) => this.#running && this.#outcome.show(`What you typed may not have arrived. ${error.message}`, true),
    );
    const send = (data) => {
      if (!this.#running) return;
      this.#outcome.show();
      this.#screen.toEnd();
      write(data);
    };
    this.#keyboard = new Keyboard({ area: this.#screen.element, modes: () => this.#screen.state, send });
    // All who watch share one size, and it is that of whoever came to type last.
    this.#keyboard.input.addEventListener("focus", () => this.#fitSoon());
    this.#screen.element.tabIndex = -1;
    this.#screen.element.append(this.#keyboard.input);
    this.element.append(this.#keyboard.extraRow);
  }

  #onFrame({ screen, scrolledOff, running, exitCode }) {
    const isFirst = !this.#screen.state.cols;
    if (screen) this.#screen.show(screen, scrolledOff);
    if (!running) return this.#end(exitCode === null ? "This terminal has ended." : `Ended with exit code ${exitCode}.`);
    setText(this.#status, "");
    if (isFirst) this.#fitSoon();
  }

  #end(words) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#running = false;
    this.#outcome.show();
    setText(this.#status, words);
    this.element.classList.add("ended");
    this.#screen.element.tabIndex = 0;
    if (hadFocus) this.focus();
  }

  #fitSoon() {
    clearTimeout(this.#resizing);
    this.#resizing = setTimeout(() => {
      const { room, state } = this.#screen;
      if (!this.#keyboard || !this.#running || !room || !state.cols) return;
      if (room.cols === state.cols && room.rows === state.rows) return;
      this.#call("chat.terminalResize", room).catch(() => {}); // the next focus tries again
    }, RESIZE_PAUSE_MS);
  }

  #call(action, args) {
    return this.#options.call(action, { ptyId: this.ptyId, ...args });
  }
}
