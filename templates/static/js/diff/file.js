import { revealed } from "../chat/cards/call-detail.js";
import { arrange, fill, h, keepingFocus, region } from "../core/dom.js";
import { button, callout, fold, hint } from "../core/widgets.js";
import { tag } from "../work/labels.js";
import { LinesView } from "./lines.js";

/**
 * @typedef {NonNullable<NonNullable<Api.Result<"lanes.listChanges">["committed"]>["files"]>[number]} ChangedFile
 * @typedef {import("./lines.js").Look & { isFlagged: boolean, isWhole: boolean, strays: HTMLElement[] }} FileLook
 * `strays` are comments on lines that have changed since.
 */

const USUAL_CONTEXT_ROWS = 8;
const WHOLE = "The base has changed the same lines since your review, so this is the lane’s whole change to the file.";

/** @param {{ added: number | null, removed: number | null }} file */
export const lineCounts = ({ added, removed }) =>
  h("span", { class: "line-counts" }, h("ins", {}, `+${added?.toLocaleString()}`), " ", h("del", {}, `−${removed?.toLocaleString()}`));

/** One version of one file. Its lines are fetched once it is open and near the screen. */
export class FileView {
  /** It has changed while the page was open. */
  isUpdated = false;
  #title = region("span", { class: "file-title", tabIndex: null });
  #remarks = region("div", { tabIndex: null });
  #strays = h("div");
  #body = h("div", { class: "file-lines" });
  element = Object.assign(fold(this.#title.element, this.#remarks.element, this.#strays, this.#body), { className: "fold file", open: true });
  /** @type {LinesView | null} */
  #lines = null;
  /** @type {Promise<void> | null} */
  #loading = null;
  /** @type {FileLook | null} */
  #look = null;
  #isNear = false;
  #isSought = false;
  #tools;

  /**
   * @param {ChangedFile} file
   * @param {import("./lines.js").Tools} tools
   */
  constructor(file, tools) {
    this.file = file;
    this.#tools = tools;
    const changed = (file.added ?? 0) + (file.removed ?? 0);
    if (file.added === null) fill(this.#body, hint("A binary file, or one over 16 MB, has no lines to show."));
    else if (!changed) fill(this.#body, hint(file.status === "modified" ? "No line has changed." : "The file is empty."));
    else {
      this.#body.style.setProperty("--rows", String(changed + (file.status === "modified" ? USUAL_CONTEXT_ROWS : 0)));
      tools.viewport.watch(this.#body, (isNear) => {
        this.#isNear = isNear;
        if (isNear) this.#load();
      });
    }
  }

  /** @param {FileLook} look */
  show(look) {
    const { path, status, added, modeChange, renamedFrom } = this.file;
    const before = this.#look;
    this.#look = look;
    this.#title.show([look.isFlagged, this.isUpdated], () => [
      h("span", { class: "path" }, revealed(path)),
      this.isUpdated && tag("Updated", "accent"),
      look.isFlagged && tag("Test", "caution"),
      status !== "modified" && tag(status === "added" ? "New" : "Deleted"),
      renamedFrom && tag("Renamed"),
      added === null ? tag("Binary") : lineCounts(this.file),
    ]);
    this.#remarks.show(look.isWhole, () => [
      look.isWhole && hint(WHOLE),
      renamedFrom && hint("It was ", h("code", {}, revealed(renamedFrom)), "."),
      modeChange && hint(`Its mode changed from ${modeChange}.`),
    ]);
    arrange(this.#strays, look.strays);
    if (!before || !isAlike(before, look)) this.#lines?.show(look);
  }

  /**
   * Opens the file, and puts a line and its notes in the page.
   * @param {import("./lines.js").Place} place
   */
  async reveal(place) {
    this.element.open = true;
    this.#isSought = true;
    if (this.file.added || this.file.removed || (this.file.renamedFrom && this.file.added !== null)) await this.#load();
    this.#lines?.drawAt(place);
  }

  close() {
    this.#isNear = this.#isSought = false;
    this.#tools.viewport.forget(this.#body);
    this.#lines?.close();
  }

  #load() {
    return (this.#loading ??= this.#fetch());
  }

  async #fetch() {
    const { viewport, reader } = this.#tools;
    try {
      const content = await reader.lines.ask({ path: this.file.path, isWanted: () => this.#isNear || this.#isSought });
      if (!content) return void (this.#loading = null);
      viewport.forget(this.#body);
      this.#lines = new LinesView(this.file.path, content.lines, this.#tools);
      if (this.#look) this.#lines.show(this.#look);
      const end = content.isCut ? "The diff is cut off here. It is too long to show whole." : !content.lines.length && "No line has changed.";
      const shown = [content.lines.length > 0 && this.#lines.element, end && hint(end)];
      viewport.steadily(this.#body, () => keepingFocus(this.#body, () => fill(this.#body, shown)));
    } catch (error) {
      this.#loading = null;
      const reason = h("span", {}, `Its lines didn’t load. ${/** @type {Error} */ (error).message}`);
      fill(this.#body, callout("danger", reason, h("div", {}, button("Try again", () => this.#load(), "small"))));
    }
  }
}

/**
 * @param {FileLook} one
 * @param {FileLook} other
 */
function isAlike(one, other) {
  const hasSameNotes = one.notes.length === other.notes.length && one.notes.every(({ element }, at) => element === other.notes[at].element);
  return hasSameNotes && one.isSplit === other.isSplit && one.onComment === other.onComment;
}
