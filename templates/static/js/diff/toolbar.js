import { h, setText } from "../core/dom.js";
import { radioGroup } from "../core/radio-group.js";
import { keep, recall } from "../core/storage.js";
import { button, iconButton } from "../core/widgets.js";

/** The controls above a diff. */
export class Toolbar {
  #scope = radioGroup("Which changes", "segmented", [["all", "All"], ["since", "Since my review"]]);
  #layout = radioGroup("Layout", "segmented layout", [["unified", "Unified"], ["split", "Side by side"]]);
  #count = h("span", { class: "note-count" });
  #files = toggleButton("folder", "Files", "files");
  #expand = toggleButton("expand", "Expand", "expand");
  #review;

  /** @param {{ onScope: () => void, onLayout: () => void, onReview: () => void }} listeners */
  constructor({ onScope, onLayout, onReview }) {
    this.#review = Object.assign(button(["Review", this.#count], onReview, "small"), { hidden: true });
    this.#scope.element.hidden = true;
    this.#scope.write("all");
    this.#scope.element.addEventListener("change", onScope);
    this.#layout.write(recall("diff:layout") ?? "unified");
    this.#layout.element.addEventListener("change", () => {
      keep("diff:layout", this.#layout.read());
      onLayout();
    });
    const end = h("div", { class: "actions" }, this.#layout.element, this.#expand, this.#review);
    this.element = h("div", { class: "diff-toolbar", hidden: true }, this.#files, this.#scope.element, end);
  }

  get wantsSinceReview() {
    return this.#scope.read() === "since";
  }

  get wantsSplit() {
    return this.#layout.read() === "split";
  }

  showAllChanges() {
    this.#scope.write("all");
  }

  /** Where there is no room for the file tree beside the diff, it lies over it. */
  closeFiles() {
    this.#files.ariaPressed = "false";
  }

  expand() {
    this.#expand.ariaPressed = "true";
  }

  /** @param {{ hasFiles: boolean, wasReviewed: boolean, mayReview: boolean, unsent: number }} state */
  show({ hasFiles, wasReviewed, mayReview, unsent }) {
    this.element.hidden = !hasFiles && !wasReviewed && !unsent;
    this.#scope.element.hidden = !wasReviewed;
    this.#review.hidden = !mayReview;
    this.#review.classList.toggle("primary", unsent > 0);
    this.#review.ariaLabel = unsent ? `Review, ${unsent} not sent` : "Review";
    setText(this.#count, unsent ? String(unsent) : "");
  }
}

/**
 * A button whose effect is all in diff.css.
 * @param {string} iconName
 * @param {string} label
 * @param {string} kind
 */
function toggleButton(iconName, label, kind) {
  const control = iconButton(iconName, label, () => (control.ariaPressed = String(control.ariaPressed !== "true")), kind);
  control.ariaPressed = "false";
  return control;
}
