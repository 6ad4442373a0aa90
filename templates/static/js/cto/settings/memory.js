import { fill, h, setText } from "../../core/dom.js";
import { actionForm, callout, field, fold } from "../../core/widgets.js";

export function memorySection(seat) {
  const editor = h("textarea", { class: "mono", rows: 9, spellcheck: false, readOnly: true });
  const warnings = h("div", { class: "stack" });
  const threadState = h("pre", { class: "plain", tabIndex: 0 });
  const dailyLog = h("pre", { class: "plain", tabIndex: 0 });
  /** The snapshot that the editor's text started from. The server merges a save with whatever came after it. */
  let base = null;

  function show(snapshot, untouched = base?.text ?? "") {
    setText(threadState, snapshot.threadState || "Nothing yet. It is written before each compaction and model switch.");
    setText(dailyLog, snapshot.dailyLog || "Nothing has been logged today.");
    if (editor.value !== untouched || snapshot.revision < base?.revision) return;
    if (editor.value !== snapshot.memory) editor.value = snapshot.memory;
    base = { revision: snapshot.revision, text: editor.value };
    editor.readOnly = !seat.canWrite;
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
  return {
    content: [
      warnings,
      seat.canWrite ? actionForm({ label: "Save memory", action }, editorField) : editorField,
      h("div", { class: "field" }, h("span", { class: "field-title" }, "Thread state"), threadState),
      fold("Today’s log", dailyLog),
    ],
    async refresh() {
      fill(
        warnings,
        seat.state.mirrorProblems.map((problem) => callout("warning", h("p", {}, problem))),
      );
      show(await seat.call("cto.getMemory"));
    },
  };
}
