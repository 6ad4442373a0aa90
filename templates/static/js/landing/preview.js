// What landing a lane would do, as git has it now.

/** @typedef {import("./words.js").Land} Land */

const FRESH_MS = 3000;

/** Reads a lane's preview, one read at a time. */
export class Preview {
  /** Null until it has been read, and if there is nothing to land. @type {Land | null} */
  landing = null;
  /** @type {import("./words.js").Card | null} */
  card = null;
  #requestId;
  #seat;
  #laneId;
  #onChange;
  #readAt = -Infinity;
  #isReading = false;

  /**
   * @param {import("../cto/seat.js").Seat} seat
   * @param {string} laneId
   * @param {() => void} onChange
   * @param {string} [requestId] The draft whose card is wanted.
   */
  constructor(seat, laneId, onChange, requestId) {
    this.#requestId = requestId;
    this.#seat = seat;
    this.#laneId = laneId;
    this.#onChange = onChange;
  }

  /** @param {{ now?: boolean }} [options] Without `now`, a recent read stands. */
  async refresh({ now = false } = {}) {
    if (this.#isReading || (!now && performance.now() - this.#readAt < FRESH_MS)) return;
    this.#isReading = true;
    const answer = await this.#seat.call("landings.preview", { laneId: this.#laneId, requestId: this.#requestId }).catch(() => null);
    this.#isReading = false;
    this.#readAt = performance.now();
    if (!answer || JSON.stringify(answer.landing) === JSON.stringify(this.landing)) return;
    this.landing = answer.landing;
    this.card = answer.card ?? null;
    this.#onChange();
  }
}
