import { revealed } from "../chat/cards/call-detail.js";
import { arrange, fill, h, keepingFocus, region } from "../core/dom.js";
import { counted } from "../core/format.js";
import { Outcome, callout, fold, hint } from "../core/widgets.js";
import { shortHash, tag } from "./labels.js";
import { linesByPath, rowsOf } from "./patch.js";

const LINES_OPEN_AT_FIRST = 1500;
const NO_STORED_DIFF = "The lane was deleted, and no proof holds its diff.";
const TRUNCATED = "This diff is too long to show whole. Every file is listed, but the later ones lack their lines.";

/** What will land, and apart from it what is not committed. A deleted lane has the diff of its last proof. */
export function changesPanel({ board }) {
  const [committed, uncommitted, problem] = [diffView("What will land"), diffView("Not committed"), new Outcome()];
  let [stored, reading] = [null, false];

  async function draw({ chat, lane }) {
    const flaggedTests = chat?.delegation?.proof?.flaggedTests ?? [];
    if (lane.deletedAt) {
      const proofId = chat?.delegation?.proof?.proofId;
      const { diff, commit } = (stored ??= proofId ? await board.call("work.getProof", { proofId }) : {});
      const about = diff ? ["The lane was deleted. This is the diff that was checked, at ", commit] : [NO_STORED_DIFF];
      uncommitted.hide();
      return committed.draw(diff, about, flaggedTests);
    }
    const changes = await board.call("lanes.getChanges", { laneId: lane.laneId });
    const hasLanded = chat?.delegation ? chat.delegation.stage === "landed" : lane.landedAt && !lane.hasFolder;
    const edits = changes.uncommitted;
    if (!changes.committed) committed.hide();
    else committed.draw(changes.committed, [hasLanded ? "This has landed, as of " : "This is what lands, as of ", changes.commit], flaggedTests);
    if (edits && (lane.isPrimary || edits.files.length || edits.untracked.length)) {
      uncommitted.draw(edits, [lane.isPrimary ? "Not committed." : "Not committed, so this stays behind."], []);
    } else uncommitted.hide();
  }

  return {
    content: [problem.element, committed.element, uncommitted.element],
    async show(subject) {
      if (reading) return;
      reading = true;
      try {
        await draw(subject);
        problem.show();
      } catch (error) {
        problem.fail(error);
      } finally {
        reading = false;
      }
    },
  };
}

function diffView(label) {
  const [summary, list] = [region("div", { class: "stack tight" }), h("div", { class: "stack tight" })];
  const element = h("div", { class: "stack tight diff-part", role: "group", "aria-label": label, hidden: true }, summary.element, list);
  let [files, drawn] = [new Map(), null];

  function draw(diff, about, flaggedTests) {
    element.hidden = false;
    const state = JSON.stringify([diff, about, flaggedTests]);
    if (state === drawn) return;
    drawn = state;
    summary.show([diff?.files, diff?.truncated, diff?.untracked, about], () => overview(diff, about));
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

  return { element, draw, hide: () => (element.hidden = true) };
}

function overview(diff, [words, commit]) {
  const source = hint(words, commit && [shortHash(commit), "."]);
  if (!diff) return source;
  const sum = (name) => diff.files.reduce((total, file) => total + file[name], 0);
  const untracked = (diff.untracked ?? []).map((path) => h("li", {}, revealed(path)));
  const title = diff.files.length
    ? [`${counted(diff.files.length, "file")} changed`, counts({ added: sum("added"), removed: sum("removed") })]
    : untracked.length ? counted(untracked.length, "new file") : "No changes";
  return [
    h("div", { class: "spread" }, h("h3", {}, title), (diff.files.length > 0 || untracked.length > 0) && source),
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
