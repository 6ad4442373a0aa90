import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { button } from "../core/widgets.js";
import { Excerpt } from "./excerpt.js";
import { spotlight } from "./spotlight.js";

const PAGE_EVENTS = 1000;

/** Brings any message of a chat into sight: in the live thread if it is near, and otherwise in an excerpt over it. */
export class Finder {
  #status = h("div", { class: "finder-status", role: "status" });
  #options;
  #excerpt = null;
  #request = null;

  /** Takes the live `timeline`, `history` and `scroller`, and an excerpt's `host`, `fetchPage` and `onLeave`. */
  constructor(options) {
    this.#options = options;
    this.element = h("div", { class: "stage" }, options.scroller.element, this.#status);
  }

  /** The request whose message is being looked for, or is shown in an excerpt. */
  get request() {
    return this.#request;
  }

  /** Takes a `place`, and the `words` to mark there. */
  async show(request) {
    const { timeline, history } = this.#options;
    const { sequence } = request.place;
    if (this.#excerpt && reveal(this.#excerpt, request)) return void (this.#request = request);
    this.leave();
    this.#request = request;
    const wanted = () => this.#request === request;
    fill(this.#status, h("p", { class: "is-working" }, icon("spinner"), "Finding the message"));
    try {
      const { oldest } = timeline;
      const mayBeOnNextPage = sequence < oldest && oldest - sequence < PAGE_EVENTS;
      if (mayBeOnNextPage) await history.loadWhile(() => timeline.oldest === oldest);
      if (!wanted()) return;
      if (sequence < timeline.oldest) return await this.#showExcerpt(request, wanted);
      this.leave();
      if (!reveal(this.#options, request)) this.#fail("That message isn’t in this thread.");
    } catch {
      if (wanted())
        this.#fail(
          "That message didn’t load.",
          button("Try again", () => this.show(request), "small"),
        );
    }
  }

  leave() {
    this.#excerpt?.close();
    this.#excerpt = this.#request = null;
    fill(this.#status);
  }

  async #showExcerpt(request, wanted) {
    const excerpt = (this.#excerpt = new Excerpt(this.#options));
    await excerpt.loadAround(request.place.sequence);
    if (!wanted()) return;
    fill(this.#status);
    this.element.append(excerpt.element);
    if (reveal(excerpt, request)) excerpt.fillScreen();
    else this.#fail("That message isn’t in this thread.");
  }

  #fail(words, wayOut) {
    this.leave();
    fill(this.#status, h("p", {}, words, wayOut, button("Dismiss", this.#options.onLeave, "small quiet")));
  }
}

function reveal({ timeline, scroller }, { place, words }) {
  const element = place.sequence >= timeline.oldest && place.sequence <= timeline.newest && timeline.elementAt(place);
  if (element) scroller.reveal(element, spotlight(element, words));
  return Boolean(element);
}
