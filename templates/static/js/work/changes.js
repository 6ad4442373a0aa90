import { revealed } from "../chat/cards/call-detail.js";
import { arrange, fill, h, keepingFocus, region } from "../core/dom.js";
import { counted } from "../core/format.js";
import { Outcome, callout, fold, hint } from "../core/widgets.js";
import { shortHash, tag } from "./labels.js";
import { linesByPath, rowsOf } from "./patch.js";

const LINES_OPEN_AT_FIRST = 1500;
const TRUNCATED = "This diff is too long to show whole. Every file is listed, but the later ones lack their lines.";

/** The lane's diff or, once the lane is deleted, the one that was stored with its last proof. */
export function changesPanel({ board }) {
  const [summary, list, problem] = [region("div", { class: "stack tight" }), h("div", { class: "stack tight" }), new Outcome()];
  let [files, stored, drawn, reading] = [new Map(), null, null, false];

  async function read({ chat, lane }) {
    if (!lane.deletedAt) return { diff: await board.call("lanes.diff", { laneId: lane.laneId }) };
    const proofId = chat?.delegation?.proof?.proofId;
    return (stored ??= proofId ? await board.call("work.getProof", { proofId }) : {});
  }

  function draw({ diff, commit }, flaggedTests) {
    const state = JSON.stringify([diff, commit, flaggedTests]);
    if (state === drawn) return;
    drawn = state;
    summary.show([diff?.files, diff?.truncated, diff?.untracked, commit], () => overview(diff, commit));
    const patches = linesByPath(diff?.patch ?? "");
    const cutPath = diff?.truncated && [...patches.keys()].at(-1);
    const known = files;
    let room = LINES_OPEN_AT_FIRST;
    files = new Map();
    for (const file of diff?.files ?? []) {
      const lines = patches.get(file.path) ?? [];
      const fits = lines.length > 0 && lines.length <= room;
      if (fits) room -= lines.length;
      files.set(file.path, known.get(file.path) ?? fileView(fits));
      const isFlagged = flaggedTests.some(({ path }) => path === file.path);
      files.get(file.path).show({ ...file, lines, isFlagged, isCut: file.path === cutPath });
    }
    const elements = [...files.values()].map((file) => file.element);
    keepingFocus(list, () => arrange(list, elements));
  }

  return {
    content: [problem.element, summary.element, list],
    async show(subject) {
      if (reading) return;
      reading = true;
      try {
        draw(await read(subject), subject.chat?.delegation?.proof?.flaggedTests ?? []);
        problem.show();
      } catch (error) {
        problem.fail(error);
      } finally {
        reading = false;
      }
    },
  };
}

function overview(diff, storedCommit) {
  if (!diff) return hint("The lane was deleted, and no proof holds its diff.");
  const sum = (name) => diff.files.reduce((total, file) => total + file[name], 0);
  const source = storedCommit
    ? hint("The lane was deleted. This is the diff that was checked, at ", shortHash(storedCommit), ".")
    : hint("In tracked files, committed or not.");
  const title = diff.files.length
    ? [`${counted(diff.files.length, "file")} changed`, counts({ added: sum("added"), removed: sum("removed") })]
    : "No changes";
  const untracked = (diff.untracked ?? []).map((path) => h("li", {}, revealed(path)));
  return [
    h("div", { class: "spread" }, h("h3", {}, title), source),
    diff.truncated && callout("warning", TRUNCATED),
    untracked.length > 0 && callout("warning", h("strong", {}, "New, and not added to git"), h("ul", { class: "paths" }, untracked)),
  ];
}

const counts = ({ added, removed }) =>
  h("span", { class: "line-counts" }, h("ins", {}, `+${added}`), " ", h("del", {}, `−${removed}`));

/** Its lines are drawn only once it is open. */
function fileView(open) {
  const [title, body] = [h("span", { class: "file-title" }), region("div", { tabIndex: null })];
  const element = Object.assign(fold(title, body.element), { className: "fold file", open });
  let file;
  const drawLines = () => element.open && body.show(file, () => linesView(file));
  element.addEventListener("toggle", drawLines);
  return {
    element,
    show(latest) {
      file = latest;
      const [isNew, isGone] = ["new", "deleted"].map((word) => file.lines[1]?.startsWith(`${word} file`));
      const state = isNew !== isGone && tag(isNew ? "New" : "Deleted");
      const size = file.added === null ? tag("Binary") : counts(file);
      fill(title, h("span", { class: "path" }, revealed(file.path)), file.isFlagged && tag("Test", "caution"), state, size);
      drawLines();
    },
  };
}

function linesView({ lines, added, isCut }) {
  if (added === null) return hint("A binary file has no lines to show.");
  if (!lines.length) return hint("Its lines are past the end of what is shown.");
  const rows = rowsOf(lines).map(({ kind, text, before = "", after = "" }) =>
    h(
      "div",
      { class: `line ${kind}`, "data-before": before, "data-after": after },
      h("span", {}, revealed(text.replace(/\r$/, "␍"))),
    ),
  );
  return [rows, isCut ? hint("The diff is cut off here.") : !rows.length && hint("The file is empty.")];
}
