import { revealed } from "../chat/cards/call-detail.js";
import { fill, h, keepingFocus, setText } from "../core/dom.js";
import { counted } from "../core/format.js";
import { fold } from "../core/widgets.js";

/**
 * @typedef {import("./file.js").FileView} FileView
 * @typedef {{ folders: Map<string, Folder>, files: FileView[] }} Folder
 */

const LETTERS = { added: "A", deleted: "D", modified: "M", renamed: "R" };
/** A strip along the top of the scroller. The file that crosses it is the current one. */
const TOP_STRIP = "-24px 0px -90% 0px";

/** The changed files by folder. It follows the scrolling, and a press leads to a file. */
export class FileTree {
  element = h("nav", { class: "file-tree", "aria-label": "Changed files", tabIndex: -1 });
  /** @type {Map<Element, { entry: HTMLElement, badge: HTMLElement }>} By the file's element. */
  #entries = new Map();
  /** @type {Set<string>} */
  #closed = new Set();
  #drawn = "";
  #observer;
  #onChoose;

  /**
   * @param {HTMLElement} scroller
   * @param {(view: FileView) => void} onChoose
   * @param {AbortSignal} signal
   */
  constructor(scroller, onChoose, signal) {
    this.#onChoose = onChoose;
    const options = { root: scroller, rootMargin: TOP_STRIP };
    this.#observer = new IntersectionObserver((entries) => this.#markCurrent(entries.find((each) => each.isIntersecting)?.target), options);
    signal.addEventListener("abort", () => this.#observer.disconnect());
  }

  /** @param {import("./part.js").DiffPart[]} parts */
  show(parts) {
    const state = parts.map(({ diffId }) => diffId).join();
    if (state === this.#drawn) return;
    this.#drawn = state;
    this.#observer.disconnect();
    this.#entries.clear();
    const filled = parts.filter(({ views }) => views.size);
    const content = filled.map(({ label, views }) => [filled.length > 1 && h("h3", {}, label), this.#listOf(folderOf(views.values()), label)]);
    keepingFocus(this.element, () => fill(this.element, content));
  }

  /**
   * @param {FileView} view
   * @param {number} count Of its findings and comments.
   */
  showNotes(view, count) {
    const badge = this.#entries.get(view.element)?.badge;
    if (!badge) return;
    setText(badge, count ? String(count) : "");
    if (count) badge.title = counted(count, "note");
  }

  /** @param {Element | undefined} file */
  #markCurrent(file) {
    const entry = file && this.#entries.get(file)?.entry;
    if (!entry) return;
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    entry.ariaCurrent = "true";
    if (!this.element.matches(":hover")) entry.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Folder} folder
   * @param {string} key
   * @returns {HTMLElement}
   */
  #listOf({ folders, files }, key) {
    const inner = [...folders].map(([name, folder]) => this.#folderView(name, folder, key));
    return h("ul", {}, [...inner, ...files.map((view) => this.#entryFor(view))].map((each) => h("li", {}, each)));
  }

  /**
   * A folder that holds only another is one line with it.
   * @param {string} name
   * @param {Folder} folder
   * @param {string} parent
   * @returns {HTMLElement}
   */
  #folderView(name, folder, parent) {
    const [only] = folder.folders;
    if (folder.folders.size === 1 && !folder.files.length) return this.#folderView(`${name}/${only[0]}`, only[1], parent);
    const key = `${parent}/${name}`;
    const view = fold(h("span", { class: "name", title: name }, revealed(name)), this.#listOf(folder, key));
    view.open = !this.#closed.has(key);
    view.addEventListener("toggle", () => (view.open ? this.#closed.delete(key) : this.#closed.add(key)));
    return view;
  }

  /** @param {FileView} view */
  #entryFor(view) {
    const { path, renamedFrom } = view.file;
    const status = renamedFrom ? "renamed" : view.file.status;
    const badge = h("span", { class: "note-count" });
    const entry = h(
      "button",
      { type: "button", title: path, onclick: () => this.#onChoose(view) },
      h("span", { class: `status is-${status}`, role: "img", "aria-label": status }, LETTERS[status]),
      h("span", { class: "name" }, revealed(path.slice(path.lastIndexOf("/") + 1))),
      badge,
    );
    this.#entries.set(view.element, { entry, badge });
    this.#observer.observe(view.element);
    return entry;
  }
}

/** @param {Iterable<FileView>} views */
function folderOf(views) {
  /** @type {Folder} */
  const root = { folders: new Map(), files: [] };
  for (const view of views) {
    let folder = root;
    for (const name of view.file.path.split("/").slice(0, -1)) {
      const inner = folder.folders.get(name) ?? { folders: new Map(), files: [] };
      folder.folders.set(name, inner);
      folder = inner;
    }
    folder.files.push(view);
  }
  return root;
}
