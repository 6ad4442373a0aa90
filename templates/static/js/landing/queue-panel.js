// The Work page's view of the landing queues, and of a base branch that is red.

import { arrange, h, region } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { callout } from "../core/widgets.js";
import { link, workUrl } from "../cto/links.js";
import { shortHash, tag } from "../work/labels.js";
import { landingProgress } from "./progress.js";
import { labelOf } from "./words.js";

/** @typedef {import("./words.js").Landing} Landing */

export class QueuePanel {
  element = h("section", { class: "landing-queue", "aria-label": "Landing queue", hidden: true });
  #heading = h("h2", {}, "Landing queue");
  #list = h("ol", { class: "folds" });
  #latest = region("div", { class: "stack tight", tabIndex: null });
  /** @type {Map<string, { element: HTMLElement, resume: () => void }>} */
  #rows = new Map();
  #board;
  #seat;

  /** @param {{ board: import("../work/board.js").Board, seat: import("../cto/seat.js").Seat }} context */
  constructor({ board, seat }) {
    this.#board = board;
    this.#seat = seat;
  }

  draw() {
    const { queued, ended } = this.#board.landings;
    this.#rows = new Map(queued.map((landing) => [landing.landingId, this.#rows.get(landing.landingId) ?? this.#row(landing)]));
    const rows = [...this.#rows.values()];
    for (const row of rows) row.resume();
    arrange(this.#list, rows.map((row) => row.element));
    this.#latest.show(ended, () => ended.length > 0 && [h("h2", {}, "Latest landings"), h("ul", { class: "folds" }, ended.map((each) => this.#ended(each)))]);
    arrange(this.element, [...(rows.length ? [this.#heading, this.#list] : []), this.#latest.element]);
    this.element.hidden = !queued.length && !ended.length;
  }

  /** @param {Landing} landing */
  #row(landing) {
    const progress = landingProgress(this.#seat, landing.requestId ?? "");
    const title = h("p", { class: "meta" }, this.#title(landing), h("span", {}, shortHash(landing.commit)), h("span", {}, `on ${landing.into}`));
    return { element: h("li", {}, title, progress.element), resume: progress.resume };
  }

  /** @param {Landing} landing */
  #ended(landing) {
    const commit = landing.status === "landed" && landing.merged ? landing.merged : landing.commit;
    return h("li", {}, h("p", { class: "meta" }, this.#title(landing), tag(...labelOf(landing)), h("span", {}, shortHash(commit)), timeElement(landing.at)));
  }

  /** @param {Landing} landing */
  #title({ laneId, title }) {
    const entry = this.#board.entries.find(({ lane }) => lane.laneId === laneId);
    const url = entry?.chat ? workUrl(this.#board.project.id, { chat: entry.key, tab: "proof" }) : entry?.url;
    return h("strong", { dir: "auto" }, url ? link(url, title) : title);
  }
}

/** @param {Api.Result<"landings.list">["redBases"][number]} base */
export function redBaseBanner({ branch, since, isExact, hasMoved }) {
  const state = hasMoved ? `${branch} was red when it was last checked, ` : `${branch} is red, `;
  const words = [state, isExact ? "since " : "at least since ", shortHash(since), ". It fails the project’s test command."];
  return callout("danger", h("p", {}, words));
}
