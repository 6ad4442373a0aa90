import { fill, h, keepingFocus } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { Outcome, button, fold } from "../../core/widgets.js";
import { attribution } from "./attribution.js";
import { diffView } from "./diff.js";

const SHOWN_EDITS = 4;
const ACTIONS = {
  added: "Added",
  changed: "Corrected",
  repeated: "Saved again",
  removed: "Archived",
  replaced: "Replaced",
  notes: "Notes edited",
  threadState: "Thread state set",
  pin: "Pinned",
  unpin: "Unpinned",
  import: "Imported",
  unimport: "Import taken back",
  forget: "Something was forgotten",
};

/** One revision of memory: who made it, its diff, and the way to undo it. */
export function changeEntry(seat, bar, entry) {
  const { revision, edits, moreEdits, importedMessages, passages, undoes, undoneBy, canUndo } = entry;
  const actions = new Set(edits.map((edit) => edit.action));
  const title = ["import", "unimport"].find((action) => actions.has(action)) ?? (actions.size === 1 && edits[0].action);
  const line = ({ action, diff }) =>
    diff.length > 0 && h("div", {}, action !== title && h("p", { class: "hint" }, ACTIONS[action]), diffView(diff));
  const rest = edits.length + moreEdits - SHOWN_EDITS;
  const unlisted = moreEdits > 0 && h("p", { class: "hint" }, `and ${moreEdits.toLocaleString()} that are not listed`);
  const outcome = new Outcome();
  const confirmation = h("div", { class: "actions" });

  async function undo() {
    await seat.call("cto.undoMemoryChange", { revision });
    await bar.report(`Change ${revision} is undone.`);
  }

  /** Undoing an import deletes what it added, which no second undo brings back. */
  function askFirst() {
    const keep = button("Keep it", () => keepingFocus(element, () => fill(confirmation)), "small");
    const warning = h(
      "p",
      { class: "hint" },
      "This takes back the whole import. To redo it, you must import it again.",
    );
    fill(
      confirmation,
      warning,
      button("Undo the import", () => outcome.of(undo), "small danger"),
      keep,
    );
    keep.focus();
  }

  const onUndo = entry.via === "import" ? askFirst : () => outcome.of(undo);
  const control = seat.canWrite && canUndo && button("Undo", onUndo, "small");
  if (control) control.ariaLabel = `Undo change ${revision}`;
  const element = h(
    "li",
    { class: undoneBy ? "change undone" : "change", tabIndex: -1 },
    h(
      "header",
      {},
      h("strong", {}, undoes ? `Undid #${undoes}` : (ACTIONS[title] ?? "Edited")),
      h("span", { class: "hint" }, `#${revision}`),
      undoneBy && h("span", { class: "tag" }, `Undone by #${undoneBy}`),
      control,
    ),
    edits.slice(0, SHOWN_EDITS).map(line),
    rest > 0 && fold(counted(rest, "more edit"), edits.slice(SHOWN_EDITS).map(line), unlisted),
    h(
      "p",
      { class: "meta" },
      attribution(seat, entry),
      importedMessages > 0 && h("span", {}, counted(importedMessages, "message")),
      passages?.added > 0 && h("span", {}, `${counted(passages.added, "passage")} added`),
      passages?.dropped > 0 && h("span", {}, `${counted(passages.dropped, "passage")} dropped`),
    ),
    confirmation,
    outcome.element,
  );
  return element;
}
