import { CommentView } from "./comment.js";
import { findingView } from "./findings.js";

/**
 * @typedef {import("./file.js").ChangedFile} ChangedFile
 * @typedef {import("./findings.js").Finding} Finding
 */

/**
 * The reviewer reads a renamed file as one deleted and one new, so it names the old lines by the old path.
 * @param {Finding} finding
 * @param {ChangedFile} file
 */
export const isAbout = ({ path, side }, file) => path === file.path || (side === "before" && path === file.renamedFrom);

/** Which findings and comments belong in which file. Each keeps its element, so that typing goes on through a redraw. */
export class Notes {
  /** @type {Map<string, CommentView>} */
  #comments = new Map();
  /** @type {Map<string, HTMLElement>} */
  #findings = new Map();

  /**
   * Returns the notes on a file's lines, and as `strays` the comments on another version of it.
   * @param {ChangedFile} file
   * @param {Finding[]} findings
   * @param {import("./drafts.js").Drafts | null} drafts
   */
  on(file, findings, drafts) {
    const notes = findings.filter((each) => isAbout(each, file)).map((each) => ({ ...each, element: this.elementOf(each) }));
    /** @type {import("./lines.js").Note[]} */
    const comments = [];
    const strays = [];
    for (const draft of drafts?.comments ?? []) {
      if (!drafts || draft.path !== file.path) continue;
      const view = this.#comments.get(draft.id) ?? new CommentView(drafts, draft);
      const isCurrent = draft.version === file[draft.side];
      this.#comments.set(draft.id, view);
      view.show(draft, isCurrent ? "line" : "outdated");
      if (isCurrent) comments.push({ ...draft, element: view.element });
      else strays.push(view.element);
    }
    return { notes: [...notes, ...comments], strays };
  }

  /** @param {Finding} finding */
  elementOf(finding) {
    const key = JSON.stringify(finding);
    const element = this.#findings.get(key) ?? findingView(finding);
    this.#findings.set(key, element);
    return element;
  }

  /** @param {import("./drafts.js").Draft} draft */
  focus({ id }) {
    this.#comments.get(id)?.focus();
  }
}
