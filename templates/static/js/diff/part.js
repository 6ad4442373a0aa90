import { revealed } from "../chat/cards/call-detail.js";
import { arrange, h, region } from "../core/dom.js";
import { counted } from "../core/format.js";
import { callout, hint } from "../core/widgets.js";
import { FileView, lineCounts } from "./file.js";
import { Reader } from "./reader.js";

/**
 * @typedef {import("./file.js").ChangedFile} ChangedFile
 * @typedef {NonNullable<Api.Result<"lanes.listChanges">["committed"]>} Listing
 */

/** One diff: a heading and its files. A file that a new commit leaves alone keeps its view, and is not read again. */
export class DiffPart {
  /** @type {Map<string, FileView>} By path. */
  views = new Map();
  #heading = region("div", { class: "stack tight", tabIndex: null });
  #list = h("div", { class: "stack tight" });
  #unlisted = 0;
  #tools;

  /**
   * @param {string} label
   * @param {import("../work/board.js").Board} board
   * @param {import("./viewport.js").Viewport} viewport
   */
  constructor(label, board, viewport) {
    this.label = label;
    this.#tools = { viewport, reader: new Reader(board) };
    this.element = h("div", { class: "stack tight diff-part", role: "group", "aria-label": label, hidden: true }, this.#heading.element, this.#list);
  }

  get diffId() {
    return this.#tools.reader.source.diffId;
  }

  /**
   * @param {string} laneId
   * @param {Listing | null | undefined} listing
   * @param {boolean} marksUpdates Whether to point out the files that differ from those on show.
   */
  take(laneId, listing, marksUpdates) {
    if (listing && !listing.files) return;
    this.#tools.reader.source = { laneId, diffId: listing?.diffId ?? "" };
    this.#unlisted = listing?.unlisted ?? 0;
    const known = this.views;
    this.views = new Map();
    for (const file of listing?.files ?? []) {
      const old = known.get(file.path);
      const view = old && JSON.stringify(old.file) === JSON.stringify(file) ? old : new FileView(file, this.#tools);
      if (view !== old) view.isUpdated = marksUpdates && known.size > 0;
      this.views.set(file.path, view);
    }
    for (const [path, view] of known) if (this.views.get(path) !== view) view.close();
    arrange(this.#list, [...this.views.values()].map(({ element }) => element));
  }

  /**
   * @param {object} words
   * @param {string} words.about
   * @param {string} [words.commit]
   * @param {string} [words.nothing] The title for a diff with no files.
   * @param {string[]} [words.untracked]
   * @param {string | false} [words.warning]
   */
  describe({ about, commit = "", nothing = "No changes", untracked = [], warning = false }) {
    this.#heading.show([this.diffId, about, commit, nothing, untracked, warning], () => {
      const files = [...this.views.values()].map(({ file }) => file);
      /** @param {"added" | "removed"} name */
      const sum = (name) => files.reduce((total, file) => total + (file[name] ?? 0), 0);
      const changed = [`${counted(files.length, "file")} changed`, lineCounts({ added: sum("added"), removed: sum("removed") })];
      const title = files.length ? changed : untracked.length ? counted(untracked.length, "new file") : nothing;
      const source = hint(about, commit && [h("code", { title: commit }, commit.slice(0, 10)), "."]);
      const paths = untracked.map((path) => h("li", {}, revealed(path)));
      return [
        h("div", { class: "spread" }, h("h3", {}, title), files.length + untracked.length > 0 && source),
        warning && callout("warning", h("span", {}, revealed(warning))),
        this.#unlisted > 0 && callout("warning", `The list leaves out ${counted(this.#unlisted, "more file")}.`),
        paths.length > 0 && callout("warning", h("strong", {}, "New, and not added to git"), h("ul", { class: "paths" }, paths)),
      ];
    });
  }
}
