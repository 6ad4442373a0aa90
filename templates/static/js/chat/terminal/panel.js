import { fill, h, region } from "../../core/dom.js";
import { Outcome, button, hint, iconButton } from "../../core/widgets.js";
import { Terminal } from "./terminal.js";

/** A chat's terminals, as tabs below it. Only the one on show is followed. */
export class TerminalPanel {
  #tabs = region("div", { class: "terminal-tabs" });
  #body = h("div", { class: "terminal-body", role: "tabpanel", "aria-label": "Terminal", tabIndex: -1 });
  #outcome = new Outcome();
  #enlarge = iconButton("expand", "Fill the page", () => this.#toggleSize(), "wide-only");
  #options;
  #chosen = null;
  #terminal = null;

  /** Takes the `terminals` (a `Latest`), `onHide()`, and all that a `Terminal` takes but its id. */
  constructor(options) {
    this.#options = options;
    const add = options.canWrite && iconButton("plus", "New terminal", () => this.#create());
    const watching = !options.canWrite && h("span", { class: "tag" }, "Read-only");
    const hide = iconButton("arrowDown", "Hide the terminal", options.onHide);
    const header = h("header", {}, this.#tabs.element, add, h("span", { class: "gap" }), watching, this.#enlarge, hide);
    const props = { class: "terminal-panel", "aria-label": "Terminals", hidden: true };
    this.element = h("section", props, header, this.#outcome.element, this.#body);
    this.#enlarge.setAttribute("aria-pressed", false);
    this.#body.addEventListener("keydown", () => this.#outcome.show(), { capture: true }); // it covers the first lines
    options.terminals.addEventListener("change", () => this.#draw());
  }

  get isOpen() {
    return !this.element.hidden;
  }

  /** In a chat that has no terminal, it opens one. */
  async open() {
    const { terminals, canWrite } = this.#options;
    this.element.hidden = false;
    this.#draw();
    this.#focus();
    await terminals.refresh();
    if (this.isOpen && canWrite && !terminals.error && !terminals.value.length) this.#create();
  }

  close() {
    this.element.hidden = true;
    this.#outcome.show();
    this.#follow(null);
  }

  #focus() {
    (this.#terminal ?? this.#body).focus();
  }

  #create() {
    this.#outcome.of(async () => {
      this.#chosen = (await this.#options.call("chat.terminalCreate")).ptyId;
      await this.#options.terminals.refresh();
      this.#focus();
    });
  }

  #dispose(ptyId) {
    this.#outcome.of(async () => {
      await this.#options.call("chat.terminalDispose", { ptyId });
      await this.#options.terminals.refresh();
      if (this.#terminal) this.#focus();
      else this.#options.onHide();
    });
  }

  #toggleSize() {
    this.#enlarge.setAttribute("aria-pressed", this.element.classList.toggle("enlarged"));
    this.#focus();
  }

  #draw() {
    if (!this.isOpen) return;
    const { value, error } = this.#options.terminals;
    const all = value ?? [];
    const withId = (id) => all.find(({ ptyId }) => ptyId === id);
    const shown = withId(this.#chosen) ?? withId(this.#terminal?.ptyId) ?? all.findLast((each) => each.running) ?? all.at(-1);
    const tabs = () => all.map((each, at) => this.#tab(each, at, each === shown));
    this.#tabs.show([all, shown], () => h("div", { role: "tablist", "aria-label": "Terminals" }, tabs()));
    const hadFocus = this.#body.contains(document.activeElement);
    if (!shown || shown.ptyId !== this.#terminal?.ptyId) {
      this.#follow(shown?.ptyId);
      if (!shown) fill(this.#body, hint(error?.message ?? (value && "No terminal is open in this chat.")));
      if (hadFocus) this.#focus();
    }
  }

  #tab({ ptyId, title, running }, index, selected) {
    const name = title === "Terminal" ? `Terminal ${index + 1}` : title;
    const choose = () => {
      this.#chosen = ptyId;
      this.#outcome.show();
      this.#draw();
      this.#focus();
    };
    const tab = button([h("span", {}, name), !running && h("span", { class: "tag" }, "Ended")], choose, "quiet");
    Object.assign(tab, { role: "tab", title, ariaSelected: selected });
    const close = this.#options.canWrite && iconButton("close", `Close ${name}`, () => this.#dispose(ptyId));
    return h("div", { class: "terminal-tab", role: "presentation" }, tab, close);
  }

  #follow(ptyId) {
    this.#terminal?.close();
    this.#terminal = ptyId ? new Terminal({ ...this.#options, ptyId }) : null;
    fill(this.#body, this.#terminal?.element);
  }
}
