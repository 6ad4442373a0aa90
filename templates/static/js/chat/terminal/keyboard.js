import { h, isComposing } from "../../core/dom.js";
import { button } from "../../core/widgets.js";
import { controlOf, pasted, sequenceOf } from "./keys.js";

const EXTRA_KEYS = [
  ["←", "ArrowLeft", "Left"],
  ["↓", "ArrowDown", "Down"],
  ["↑", "ArrowUp", "Up"],
  ["→", "ArrowRight", "Right"],
];

/** Turns keys, composed text and pastes into a terminal's input. A text box is what brings up an IME or a phone's keys. */
export class Keyboard {
  input = h("textarea", {
    class: "terminal-input",
    "aria-label": "Terminal input",
    placeholder: " ", // so that CSS can tell when it is empty
    rows: 1,
    wrap: "off",
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: false,
  });
  #ctrl = button("Ctrl", () => this.#holdCtrl(!this.#ctrlHeld));
  #ctrlHeld = false;
  #area;
  #modes;
  #send;

  /** Takes the `area` whose keys it hears, the screen's `modes()`, and `send(data)`. */
  constructor({ area, modes, send }) {
    [this.#area, this.#modes, this.#send] = [area, modes, send];
    this.input.setAttribute("autocorrect", "off");
    // A phone composes each word, which a held Ctrl can't wait for.
    this.input.addEventListener("input", (event) => (!event.isComposing || this.#ctrlHeld) && this.#takeText());
    this.input.addEventListener("compositionend", () => this.#takeText());
    area.addEventListener("keydown", (event) => this.#onKey(event));
    area.addEventListener("paste", (event) => {
      event.preventDefault();
      send(pasted(event.clipboardData.getData("text/plain"), modes()));
      this.focus();
    });
    area.addEventListener("click", () => this.#hasSelection || this.focus());
    const key = ([label, name, ariaLabel]) => Object.assign(button(label, () => this.#press(name)), { ariaLabel });
    const keys = [key(["Esc", "Escape"]), key(["Tab", "Tab"]), this.#ctrl, EXTRA_KEYS.map(key)];
    const keepKeyboardOpen = (event) => event.preventDefault();
    this.extraRow = h("div", { class: "terminal-keys", role: "group", "aria-label": "Keys", onmousedown: keepKeyboardOpen }, keys);
    this.#holdCtrl(false);
  }

  focus() {
    this.input.focus({ preventScroll: true });
  }

  get #hasSelection() {
    const selection = getSelection();
    return !selection.isCollapsed && this.#area.contains(selection.anchorNode);
  }

  #onKey(event) {
    if (isComposing(event) || event.metaKey) return;
    if (event.ctrlKey && event.key.toLowerCase() === "c" && (this.#hasSelection || event.shiftKey)) {
      event.preventDefault();
      document.execCommand("copy");
      getSelection().removeAllRanges(); // so that a second Ctrl+C interrupts
      return this.focus();
    }
    const sequence = sequenceOf(event, this.#modes());
    if (sequence || event.key.length === 1) this.focus();
    if (!sequence) return;
    event.preventDefault();
    event.stopPropagation(); // Esc and Ctrl+K are the program's here, not the page's
    this.#send(sequence);
  }

  #takeText() {
    const text = this.input.value.replaceAll("\n", "\r").replaceAll("\0", "");
    this.input.value = "";
    if (!text) return;
    this.#send(this.#ctrlHeld ? text.replace(/.$/u, (last) => controlOf(last) ?? last) : text);
    this.#holdCtrl(false);
  }

  #press(key) {
    const ctrlKey = this.#ctrlHeld;
    this.#takeText();
    this.#send(sequenceOf({ key, ctrlKey }, this.#modes()));
    this.#holdCtrl(false);
  }

  #holdCtrl(held) {
    this.#ctrlHeld = held;
    this.#ctrl.setAttribute("aria-pressed", held);
    if (held) this.focus();
  }
}
