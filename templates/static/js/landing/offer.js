// On a lane's own page: what would land, and the one press that lands it.

import { revealed } from "../chat/cards/call-detail.js";
import { h, region } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { button, callout, hint } from "../core/widgets.js";
import { shortHash } from "../work/labels.js";
import { Preview } from "./preview.js";

/** @typedef {import("./words.js").Land} Land */

/**
 * Whether a draft holds no surprise for someone who has read the preview.
 * @param {Partial<Land>} draft
 * @param {Land} shown
 */
function isAsShown(draft, shown) {
  /** @param {Partial<Land>} land */
  const gist = ({ commit, into, proof, unproven, change }) => JSON.stringify([commit, into, proof, unproven, change?.start, change?.conflicts, change?.findings]);
  return gist(draft) === gist(shown) && (draft.checks === "passed" || draft.checks === "none");
}

export class LandingOffer {
  #summary = region("div", { class: "landing-offer", role: "group", "aria-label": "What would land" });
  element = this.#summary.element;
  button;
  #context;
  #laneId;
  #preview;
  #isOffered = false;
  #isVerified = false;

  /**
   * @param {{ board: import("../work/board.js").Board, seat: import("../cto/seat.js").Seat }} context
   * @param {string} laneId
   * @param {(land: () => Promise<string>) => void} onPress Gets the work of a press, which gives the draft's id.
   */
  constructor(context, laneId, onPress) {
    this.#context = context;
    this.#laneId = laneId;
    this.#preview = new Preview(context.seat, laneId, () => this.#draw());
    this.button = button("Land", () => onPress(() => this.#land()));
    this.#draw();
  }

  /** @param {{ isOffered: boolean, isVerified: boolean }} state */
  show({ isOffered, isVerified }) {
    const isNews = isOffered !== this.#isOffered || isVerified !== this.#isVerified;
    this.#isOffered = isOffered;
    this.#isVerified = isVerified;
    if (isNews) this.#preview.landing = null;
    if (isOffered) this.#preview.refresh({ now: isNews });
    this.#draw();
  }

  /** Asks for the landing, and gives the yes too if its draft says what this page has shown. */
  async #land() {
    const { board } = this.#context;
    const shown = this.#preview.landing;
    const { status, requestId } = await board.call("lanes.land", { laneId: this.#laneId });
    this.#preview.landing = null;
    this.#draw();
    if (status !== "held" || !shown) return requestId;
    const { requests } = await board.call("walls.listRequests", { ended: 0 });
    const draft = requests.find(({ id }) => id === requestId);
    if (draft && isAsShown(draft.payload, shown)) {
      await board.call("walls.decide", { id: draft.id, payloadHash: draft.payloadHash, decision: "approve" });
    }
    return requestId;
  }

  #draw() {
    const land = this.#isOffered ? this.#preview.landing : null;
    this.button.hidden = !land;
    this.button.textContent = land?.change?.conflicts.length ? "Send back" : land?.unproven ? "Land unproven" : "Land";
    this.button.classList.toggle("primary", this.#isVerified && !land?.unproven);
    this.#summary.show(land, () => land?.change && this.#preview.card && summaryOf(land, land.change, this.#preview.card));
  }
}

/** @param {Land} land @param {import("./words.js").Change} change @param {import("./words.js").Card} card */
function summaryOf(land, change, card) {
  const said = Object.fromEntries(card.rows.map(({ label, text }) => [label, text]));
  const checks = change.checks.length > 0 && [" The server will check the merge, and land it only if ", withCode(change.checks.join(", and ")), "."];
  const after = change.after && ` It lands after ${change.after}.`;
  const left = said["Stays behind"] && said["Stays behind"].replace("Not committed: ", "");
  return [
    h("p", { class: "meta" }, h("span", {}, shortHash(land.commit)), h("strong", { dir: "auto" }, revealed(change.subject)), h("span", {}, said.Size)),
    hint(`${said.Base}.`, after, checks),
    change.review && !change.findings?.length && hint(change.review),
    left && callout("warning", h("p", {}, "Not committed, so it stays behind: ", revealed(left))),
    card.warnings?.map((warning) => callout("warning", warning)),
  ];
}
