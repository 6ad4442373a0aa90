import { h } from "../core/dom.js";
import { iconButton } from "../core/widgets.js";

const AT_END_PX = 24;
const NEAR_EDGE_PX = 600;

/** Follows new content while the reader is at the end, and otherwise leaves their place alone. */
export class Scroller {
  following = true;
  #viewport;
  #jump;
  #live;
  #lastTop = 0;

  /** Content that is not `live` grows only because the reader nears its end, so it is never followed. */
  constructor(content, { onNearTop, onNearEnd, onJump, live = true, signal }) {
    this.following = this.#live = live;
    this.#jump = iconButton("arrowDown", "Jump to latest", onJump, "jump");
    const props = { class: "viewport", tabIndex: 0, role: "region", "aria-label": "Conversation" };
    this.#viewport = h("div", props, content);
    this.element = h("div", { class: "scroller" }, this.#viewport, this.#jump);
    this.#jump.hidden = true;
    this.#viewport.addEventListener("scroll", () => {
      this.#track();
      if (this.nearTop) onNearTop();
      if (this.nearEnd) onNearEnd?.();
    });
    // Someone who opens a fold wants to read it, not to be carried to the end.
    content.addEventListener("click", (event) => {
      if (event.target.closest("details:not([open]) > summary")) this.following = false;
    });
    const observer = new ResizeObserver((entries) => {
      if (this.following) this.toEnd();
      else this.#track();
      if (live && this.nearTop && entries.some(({ target }) => target === this.#viewport)) onNearTop();
    });
    observer.observe(content);
    observer.observe(this.#viewport);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** A hidden viewport is always at its top, and would have the whole history loaded. */
  get nearTop() {
    return this.#viewport.clientHeight > 0 && this.#viewport.scrollTop < NEAR_EDGE_PX;
  }

  get nearEnd() {
    const { scrollTop, scrollHeight, clientHeight } = this.#viewport;
    return scrollHeight - scrollTop - clientHeight < NEAR_EDGE_PX;
  }

  toEnd() {
    this.following = true;
    this.#viewport.scrollTop = this.#viewport.scrollHeight;
    this.#lastTop = this.#viewport.scrollTop;
    this.#jump.hidden = true;
  }

  /** In an element that is too tall for the screen, the `range` is what must be in sight. */
  reveal(element, range) {
    element.scrollIntoView({ block: "start" });
    const { top, bottom } = this.#viewport.getBoundingClientRect();
    const found = range?.getBoundingClientRect();
    if (found?.bottom > bottom - (bottom - top) / 5) this.#viewport.scrollTop += found.top - (top + bottom) / 2;
    this.following = false;
    if (!element.hasAttribute("tabindex")) element.tabIndex = -1;
    element.focus({ preventScroll: true });
    this.#track();
  }

  /** Makes a change above what is being read, without moving it. */
  keepingPlace(change) {
    const fromEnd = this.#viewport.scrollHeight - this.#viewport.scrollTop;
    change();
    this.#viewport.scrollTop = this.#viewport.scrollHeight - fromEnd;
    this.#lastTop = this.#viewport.scrollTop;
  }

  #track() {
    if (!this.#live) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#viewport;
    // Only a move upwards ends the following: content that grows also puts the end out of sight for a moment.
    if (scrollHeight - scrollTop - clientHeight < AT_END_PX) this.following = true;
    else if (scrollTop < this.#lastTop) this.following = false;
    this.#lastTop = scrollTop;
    this.#jump.hidden = this.following;
  }
}
