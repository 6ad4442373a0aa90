import { h, setText } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { Latest } from "../core/latest.js";
import { openSchedules } from "./schedules/sheet.js";
import { TerminalPanel } from "./terminal/panel.js";

const REFRESH_DELAY_MS = 400;

/** What every chat has beside its messages: schedules and terminals, and the buttons that count and open them. */
export class ChatTools {
  #terminalButton = toolButton("terminal", "Terminal", () => this.toggleTerminal());
  #returnFocus;

  /** Takes `socket`, `scope`, `call(action, args)`, `canWrite`, `returnFocus()` and a `signal` that ends it. */
  constructor(options) {
    const { socket, scope, call, signal } = options;
    const schedules = new Latest(() => call("chat.listScheduledWork"));
    const terminals = new Latest(async () => (await call("chat.terminalList")).terminals);
    const schedulesButton = toolButton("clock", "Schedules", () => openSchedules({ ...options, schedules }));
    this.#returnFocus = options.returnFocus;
    this.panel = new TerminalPanel({ ...options, terminals, onHide: () => this.panel.isOpen && this.toggleTerminal() });
    this.buttons = h("div", { class: "chat-tools" }, schedulesButton, this.#terminalButton);
    this.#terminalButton.setAttribute("aria-expanded", false);
    schedules.addEventListener("change", () => showCount(schedulesButton, schedules.value?.items, "cancellable"));
    terminals.addEventListener("change", () => showCount(this.#terminalButton, terminals.value, "running"));

    let timer = null;
    const refresh = () => {
      timer = null;
      schedules.refresh();
      terminals.refresh();
    };
    const refreshSoon = () => (timer ??= setTimeout(refresh, REFRESH_DELAY_MS));
    scope.onChange(socket, refreshSoon, signal);
    socket.on("hello_ok", refreshSoon, signal);
    refreshSoon();
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal });
    signal.addEventListener("abort", () => {
      clearTimeout(timer);
      this.panel.close();
    });
  }

  toggleTerminal() {
    if (this.panel.isOpen) {
      this.panel.close();
      this.#terminalButton.focus();
      this.#returnFocus();
    } else this.panel.open();
    this.#terminalButton.setAttribute("aria-expanded", this.panel.isOpen);
  }

  /** A terminal takes Tab and Esc, so this is also the keyboard's way out of it. */
  #onKey(event) {
    if (event.code !== "Backquote" || !event.ctrlKey || event.altKey || event.repeat || event.defaultPrevented) return;
    if (document.querySelector("dialog[open]") || this.buttons.closest("[inert], [hidden]")) return;
    event.preventDefault();
    this.toggleTerminal();
  }
}

export function toolButton(iconName, label, onclick) {
  const props = { type: "button", class: "button quiet small", title: label, "aria-label": label, onclick };
  return h("button", props, icon(iconName), h("span", { class: "label" }, label), h("span", { class: "count" }));
}

function showCount(control, items, flag) {
  setText(control.querySelector(".count"), String(items?.filter((item) => item[flag]).length || ""));
}
