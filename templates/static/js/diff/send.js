import { arrange, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { Outcome, button, field, hint, openModal } from "../core/widgets.js";
import { CommentView } from "./comment.js";

const LONGEST_NOTE = 20_000;
const HOW = "To comment on a line, press its number.";

/**
 * The last look at a review before it is sent. Closing it loses nothing.
 * @param {object} review
 * @param {import("../work/board.js").Board} review.board
 * @param {import("./drafts.js").Drafts | null} review.drafts Null for a lane with no chat to send them to.
 * @param {string | undefined} review.sessionId
 * @param {string} review.laneId
 * @param {string} review.diffId What the person has been reading.
 * @param {(news: string) => void} review.onDone
 */
export function openReview({ board, drafts, sessionId, laneId, diffId, onDone }) {
  openModal("Your review", (/** @type {() => void} */ close) => {
    const outcome = new Outcome();
    /** @param {() => Promise<string>} action */
    const doing = (action) => () => outcome.of(() => action().then(onDone).then(close));
    const markReviewed = doing(async () => {
      await board.call("lanes.markReviewed", { laneId, diffId });
      return "Marked as reviewed.";
    });
    if (!drafts || !sessionId) {
      const why = hint("This lane has no chat to send comments to. Mark it, and you can later see what has changed since.");
      return h("div", { class: "stack" }, why, h("div", { class: "actions" }, button("Mark as reviewed", markReviewed, "primary"), outcome.element));
    }
    const send = doing(async () => {
      const { written, note } = drafts;
      const comments = written.map((each) => ({ path: each.path, line: each.line, side: each.side, text: each.text, diffId: each.diffId }));
      await board.call("work.review", { sessionId, diffId, comments, note });
      drafts.dropSent(written, note);
      return comments.length ? `Sent ${counted(comments.length, "comment")} as one message.` : "Sent your note.";
    });
    const note = h("textarea", { rows: 3, dir: "auto", maxLength: LONGEST_NOTE, value: drafts.note });
    note.addEventListener("input", () => drafts.writeNote(note.value));
    return h(
      "div",
      { class: "stack review-form", tabIndex: -1 },
      field("About the whole change (optional)", note),
      commentList(drafts),
      h("div", { class: "actions" }, button("Send review", send, "primary"), button("Only mark as reviewed", markReviewed, "quiet"), outcome.element),
    );
  });
}

/** @param {import("./drafts.js").Drafts} drafts */
function commentList(drafts) {
  const list = h("div", { class: "stack tight" });
  const views = new Map(drafts.written.map((draft) => [draft.id, new CommentView(drafts, draft)]));
  const draw = () => {
    const shown = drafts.comments.flatMap((draft) => {
      const view = views.get(draft.id);
      view?.show(draft, "list");
      return view?.element ?? [];
    });
    arrange(list, shown.length ? shown : [hint(HOW)]);
  };
  const onChange = () => (list.isConnected ? draw() : drafts.removeEventListener("change", onChange));
  drafts.addEventListener("change", onChange);
  draw();
  return list;
}
