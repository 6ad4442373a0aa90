// What happened while this person was away. It shows at the end of the thread until they dismiss it.

import { h, region } from "../core/dom.js";
import { compact, cost, counted, shortTime, timeElement, withCode } from "../core/format.js";
import { icon } from "../core/icons.js";
import { Outcome, button } from "../core/widgets.js";
import { link } from "../cto/links.js";

/** @typedef {Api.Result<"cto.getDigest">} Digest */

const LISTS = /** @type {const} */ ([
  ["waiting", "Waits for you", "clock", "waiting"],
  ["failed", "Failed", "alert", "failed"],
  ["landed", "Landed", "check", "landed"],
  ["decided", "Decided", "bookmark", "decided"],
]);
const BETWEEN_VISITS_MS = 5 * 60_000;
const REFRESH_DELAY_MS = 1000;

export class DigestCard {
  #counts = region("span", { class: "hint", tabIndex: null });
  #body = region("div", { class: "digest-lists" });
  #cost = region("span", { class: "hint", tabIndex: null });
  #outcome = new Outcome();
  /** No visit is due until the thread is on show. */
  #notedAt = Infinity;
  #reads = 0;
  #since = "";
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #seat;
  #returnFocus;

  /**
   * @param {import("../cto/seat.js").Seat} seat
   * @param {{ signal: AbortSignal, returnFocus: () => void }} options
   */
  constructor(seat, { signal, returnFocus }) {
    this.#seat = seat;
    this.#returnFocus = returnFocus;
    const dismiss = button("Dismiss", () => this.#outcome.of(() => this.#dismiss()), "small");
    this.element = h(
      "details",
      { class: "fold digest", open: true, hidden: true, "aria-label": "While you were away" },
      h("summary", {}, icon("chevron"), h("strong", {}, "While you were away"), this.#counts.element),
      this.#body.element,
      h("footer", {}, this.#cost.element, this.#outcome.element, dismiss),
    );
    // A tab that was only left open is no visit, so this follows the person's hands and not a clock.
    const onActivity = () => Date.now() - this.#notedAt > BETWEEN_VISITS_MS && this.noteVisit();
    for (const type of ["pointerdown", "keydown", "wheel", "visibilitychange"]) {
      document.addEventListener(type, onActivity, { signal, passive: true });
    }
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  /** Tells the server that the person is here, and shows the digest if they have been away. */
  async noteVisit() {
    this.#notedAt = document.hidden ? 0 : Date.now(); // a hidden tab notes its visit as soon as it is looked at
    if (document.hidden) return;
    await this.#show(async () => (await this.#seat.call("cto.noteVisit")).digest);
  }

  /** Keeps a digest that is on show true, since what waited may have been dealt with. */
  refreshSoon() {
    clearTimeout(this.#timer);
    // One with another start means that this absence was dismissed elsewhere.
    const read = () => this.#seat.call("cto.getDigest").then((digest) => (digest.since === this.#since ? digest : null));
    this.#timer = setTimeout(() => this.element.hidden || this.#show(read), REFRESH_DELAY_MS);
  }

  fold() {
    if (!this.element.hidden) this.element.open = false;
  }

  /** @param {() => Promise<Digest | null>} read If it fails, what is on show stays. */
  async #show(read) {
    const number = ++this.#reads;
    const digest = await read().catch(() => undefined);
    if (digest === undefined || number !== this.#reads) return;
    if (this.element.hidden) this.element.open = true;
    this.element.hidden = !digest;
    if (!digest) return;
    this.#since = digest.since;
    const lists = LISTS.filter(([name]) => digest[name].total);
    const counts = [`Since ${shortTime(digest.since)}`, ...lists.map(([name, , , word]) => `${digest[name].total} ${word}`)];
    this.#counts.show(counts, () => counts.join(" · "));
    this.#body.show(lists.map(([name]) => digest[name]), () => lists.map(([name, title, mark]) => listView(digest[name], name, title, mark)));
    this.#cost.show(digest.spent, () => spending(digest.spent));
  }

  async #dismiss() {
    await this.#seat.call("cto.dismissDigest");
    this.#reads++;
    this.element.hidden = true;
    this.#returnFocus();
  }
}

/**
 * @param {Digest["landed"]} list
 * @param {string} name
 * @param {string} title
 * @param {string} mark
 */
function listView({ items, total }, name, title, mark) {
  const rows = items.map(({ title: words, detail, at, url }) =>
    h("li", {}, link(url, h("span", { class: "title", dir: "auto" }, words), h("span", { class: "hint", dir: "auto" }, withCode(detail)), timeElement(at))),
  );
  return h(
    "div",
    { class: `is-${name}`, role: "group", "aria-label": title },
    h("h2", {}, icon(mark), title),
    h("ul", {}, rows),
    total > items.length && h("p", { class: "hint" }, `And ${total - items.length} more`),
  );
}

/** @param {Digest["spent"]} spent */
function spending({ costUsd, inputTokens, outputTokens, unpricedRequests }) {
  const tokens = `${compact(inputTokens + outputTokens)} tokens`;
  if (costUsd === null && !unpricedRequests) return "Nothing was spent.";
  if (costUsd === null) return `It took ${tokens}, whose price is unknown.`;
  const rest = unpricedRequests ? `, besides ${counted(unpricedRequests, "request")} of unknown price` : "";
  return `It cost ${cost(costUsd)}${rest}, for ${tokens}.`;
}
