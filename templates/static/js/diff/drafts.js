import { newUuid } from "../core/api.js";
import { keep, recall } from "../core/storage.js";

/**
 * @typedef {object} Draft A comment that has not been sent.
 * @property {string} id
 * @property {string} path
 * @property {import("./rows.js").Side} side
 * @property {number} line
 * @property {string} quote The line as the person saw it.
 * @property {string} version The name of the file's content on that side.
 * @property {string} diffId
 * @property {string} text
 */

/** A person's unsent review of one chat's work. Each keystroke is kept in the browser. Emits `change`. */
export class Drafts extends EventTarget {
  /** @type {Draft[]} */
  comments = [];
  note = "";
  /** False while the browser refuses to store it. */
  isKept = true;
  #key;

  /**
   * @param {string} sessionId
   * @param {AbortSignal} signal
   */
  constructor(sessionId, signal) {
    super();
    this.#key = `review:${sessionId}`;
    this.#recall();
    // Another tab has changed it.
    addEventListener("storage", ({ key }) => key?.endsWith(this.#key) && this.#recall(), { signal });
  }

  get written() {
    return this.comments.filter(({ text }) => text.trim());
  }

  /**
   * Returns the line's comment, which is new if it had none. Others that were left empty go.
   * @param {Omit<Draft, "id" | "text">} place
   */
  begin(place) {
    const { path, side, line, version } = place;
    const known = this.written.find((each) => each.path === path && each.side === side && each.line === line && each.version === version);
    const draft = known ?? { ...place, id: newUuid(), text: "" };
    this.comments = known ? this.written : [...this.written, draft];
    this.#keep();
    return draft;
  }

  /**
   * @param {string} id
   * @param {string} text
   */
  write(id, text) {
    this.comments = this.comments.map((each) => (each.id === id ? { ...each, text } : each));
    this.#keep();
  }

  /** @param {string} note */
  writeNote(note) {
    this.note = note;
    this.#keep();
  }

  /** @param {string} id */
  remove(id) {
    this.comments = this.comments.filter((each) => each.id !== id);
    this.#keep();
  }

  /**
   * Drops what was sent. What has been written or changed meanwhile stays.
   * @param {Draft[]} comments
   * @param {string} note
   */
  dropSent(comments, note) {
    this.comments = this.written.filter(({ id, text }) => !comments.some((sent) => sent.id === id && sent.text === text));
    if (this.note === note) this.note = "";
    this.#keep();
  }

  #recall() {
    const kept = recall(this.#key);
    this.comments = kept?.comments ?? [];
    this.note = kept?.note ?? "";
    this.dispatchEvent(new Event("change"));
  }

  #keep() {
    const { written: comments, note } = this;
    this.isKept = keep(this.#key, comments.length || note ? { comments, note } : null);
    this.dispatchEvent(new Event("change"));
  }
}
