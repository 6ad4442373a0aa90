import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { button } from "../core/widgets.js";
import { History } from "./history.js";
import { Scroller } from "./scroller.js";
import { Timeline } from "./timeline.js";

const STEP_EVENTS = 400;

/** The part of a chat around an old message, read without all that lies between it and the newest one. */
export class Excerpt {
  timeline;
  scroller;
  #life = new AbortController();
  #fetchPage;
  #history;
  #later = h("div", { class: "history later" });
  #state = "opening";

  /** The `host` is a timeline's. `onLeave()` is for going back to the newest messages. */
  constructor({ host, fetchPage, onLeave }) {
    const { signal } = this.#life;
    this.#fetchPage = fetchPage;
    this.timeline = new Timeline(host);
    this.#history = new History({ timeline: this.timeline, scroller: () => this.scroller, fetchPage, signal });
    const content = h("div", { class: "column" }, this.#history.element, this.timeline.element, this.#later);
    this.scroller = new Scroller(content, {
      onNearTop: () => this.#history.loadIfNear(),
      onNearEnd: () => this.#state === "idle" && this.#loadLater(),
      live: false,
      signal,
    });
    const bar = h("div", { class: "excerpt-bar" }, "Earlier in the thread", button("Jump to latest", onLeave, "small"));
    this.element = h("div", { class: "excerpt" }, this.scroller.element, bar);
  }

  async loadAround(sequence) {
    this.#append(await this.#pagesBetween(sequence, sequence + STEP_EVENTS));
  }

  /** Once it is on screen at its message, so that it can tell which ends are near. */
  fillScreen() {
    this.#state = "idle";
    this.#history.loadIfNear();
    if (this.scroller.nearEnd) this.#loadLater();
  }

  close() {
    this.#life.abort();
    this.element.remove();
  }

  async #loadLater() {
    if (this.timeline.full) return this.#show("ended", "This is as far as one page goes.");
    const { newest } = this.timeline;
    this.#show("loading", [icon("spinner"), "Loading later messages"]);
    try {
      this.#append(await this.#pagesBetween(newest + 1, newest + 1 + STEP_EVENTS));
    } catch {
      return this.#show("failed", ["Later messages didn’t load.", button("Try again", () => this.#loadLater())]);
    }
    this.#show(this.timeline.newest === newest ? "ended" : "idle");
    if (this.#state === "idle" && !this.#life.signal.aborted && this.scroller.nearEnd) this.#loadLater();
  }

  /** Oldest first. The server pages backwards only, and a page of large events may not reach the start. */
  async #pagesBetween(start, end) {
    const pages = [await this.#fetchPage(end)];
    while (pages[0].startOffset > start) pages.unshift(await this.#fetchPage(pages[0].startOffset));
    return pages;
  }

  #append(pages) {
    for (const page of pages) this.timeline.append(page.events, page.rendered);
  }

  #show(state, content) {
    this.#state = state;
    fill(this.#later, content);
  }
}
