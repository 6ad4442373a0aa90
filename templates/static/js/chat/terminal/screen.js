import { h } from "../../core/dom.js";

const SCROLLBACK_LINES = 1000;
const RULER_CELLS = 50;
/** These take two cells, which a fallback font does not know. */
const WIDE = /([\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{20000}-\u{3fffd}\p{Emoji_Presentation}])/u;

/** Draws what the server's emulator reports. Only lines that have changed are replaced, so a selection lasts. */
export class Screen {
  /** The last `screen` of a frame. */
  state = { scrolled: 0 };
  #scrollback = h("div");
  #lines = h("div", { class: "terminal-lines" });
  #ruler = h("span", { class: "terminal-ruler", "aria-hidden": "true" });
  element = h("div", { class: "terminal-screen", tabIndex: 0, role: "group", "aria-label": "Terminal screen" });
  #drawn = [];
  #following = true;
  #lastTop = 0;

  constructor() {
    this.#ruler.style.width = `${RULER_CELLS}ch`;
    this.element.append(this.#ruler, this.#scrollback, this.#lines);
    this.element.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.element;
      if (scrollHeight - scrollTop - clientHeight < 4) this.#following = true;
      else if (scrollTop < this.#lastTop) this.#following = false;
      this.#lastTop = scrollTop;
    });
  }

  /** The size that would fill the element, or null while it is not on show. */
  get room() {
    const { width, height } = this.#ruler.getBoundingClientRect();
    if (!width) return null;
    const cells = (length, cell, most) => Math.max(2, Math.min(Math.floor(length / cell), most));
    return { cols: cells(this.#lines.clientWidth, width / RULER_CELLS, 500), rows: cells(this.element.clientHeight, height, 200) };
  }

  show(screen, scrolledOff) {
    // A new subscription brings the whole scrollback again.
    if (scrolledOff.length !== screen.scrolled - this.state.scrolled) this.#scrollback.replaceChildren();
    this.#scrollback.append(...scrolledOff.map(lineOf));
    while (this.#scrollback.childElementCount > SCROLLBACK_LINES) this.#scrollback.firstChild.remove();
    const drawn = screen.lines.map((runs) => JSON.stringify(runs));
    for (const [row, runs] of screen.lines.entries()) {
      if (row >= this.#drawn.length) this.#lines.append(lineOf(runs));
      else if (drawn[row] !== this.#drawn[row]) this.#lines.children[row].replaceWith(lineOf(runs));
    }
    while (this.#lines.childElementCount > drawn.length) this.#lines.lastChild.remove();
    [this.state, this.#drawn] = [screen, drawn];
    this.keepFollowing();
    const cursor = this.#lines.querySelector(".cursor");
    this.element.style.setProperty("--cursor-x", `${cursor?.offsetLeft ?? 0}px`);
    this.element.style.setProperty("--cursor-y", `${(cursor ?? this.#lines).offsetTop}px`);
  }

  keepFollowing() {
    if (this.#following) this.toEnd();
  }

  toEnd() {
    this.#following = true;
    this.element.scrollTop = this.element.scrollHeight;
    this.#lastTop = this.element.scrollTop;
  }
}

const lineOf = (runs) => h("div", { class: "terminal-line" }, runs.length ? runs.map(runOf) : h("br"));

const colourOf = (name) => name && (/^[\da-f]{6}$/.test(name) ? `#${name}` : `var(--ansi-${name})`);

function runOf({ text, fg, bg, styles }) {
  const pieces = text.split(WIDE).map((piece, at) => (at % 2 ? h("span", { class: "wide" }, piece) : piece));
  const element = h("span", { class: styles.join(" ") }, pieces);
  if (fg) element.style.setProperty("--fg", colourOf(fg));
  if (bg) element.style.setProperty("--bg", colourOf(bg));
  return element;
}
