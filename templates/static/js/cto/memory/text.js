import { h, setText } from "../../core/dom.js";
import { actionForm, button, field, fold } from "../../core/widgets.js";

/** Memory as one text to edit, with the thread state and today's journal. */
export function textView(seat) {
  const editor = h("textarea", { class: "mono", rows: 12, spellcheck: false, readOnly: true });
  const threadState = h("pre", { class: "plain", tabIndex: 0 });
  const dailyLog = h("pre", { class: "plain", tabIndex: 0 });
  const discard = Object.assign(button("Discard my edits", startOver, "small"), { hidden: true });
  let latest = null;
  /** The snapshot that the editor's text started from. The server merges a save with whatever came after it. */
  let base = null;

  function show(snapshot, untouched = base?.text ?? "") {
    latest = snapshot;
    setText(threadState, snapshot.threadState || "Nothing yet. It is written before each compaction and model switch.");
    setText(dailyLog, snapshot.dailyLog || "Nothing has been logged today.");
    if (editor.value !== untouched || snapshot.revision < base?.revision) return;
    if (editor.value !== snapshot.memory) editor.value = snapshot.memory;
    base = { revision: snapshot.revision, text: editor.value };
    editor.readOnly = !seat.canWrite;
    discard.hidden = true;
  }

  /** The way on when a save is refused, as it is for a text from before something was forgotten. */
  function startOver() {
    show(latest, editor.value);
    editor.dispatchEvent(new Event("input", { bubbles: true }));
    editor.focus();
  }

  async function action() {
    if (!base) return "Memory is still loading.";
    const memory = editor.value;
    editor.readOnly = true;
    try {
      show(await seat.call("cto.updateMemory", { memory, baseRevision: base.revision }), memory);
    } finally {
      editor.readOnly = false;
    }
    return "Saved.";
  }

  const editorField = field(
    "What the CTO remembers",
    editor,
    "One fact per line. It outlasts every compaction and model switch.",
  );
  editor.addEventListener("input", () => (discard.hidden = editor.value === base.text));
  editorField.append(discard);
  return {
    element: h(
      "div",
      { class: "stack memory-text" },
      seat.canWrite ? actionForm({ label: "Save memory", action }, editorField) : editorField,
      h("div", { class: "field" }, h("span", { class: "field-title" }, "Thread state"), threadState),
      fold("Today’s log", dailyLog),
    ),
    async refresh() {
      show(await seat.call("cto.getMemory"));
    },
  };
}
