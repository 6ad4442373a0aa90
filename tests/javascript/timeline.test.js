import assert from "node:assert/strict";
import { describe, test } from "node:test";

import { settled } from "./page.js";
import { History } from "../../templates/static/js/chat/history.js";
import { Timeline } from "../../templates/static/js/chat/timeline.js";

const said = (turnId, text, more) => ({
  type: "user_message",
  turnId,
  steerId: turnId,
  text,
  attachments: [],
  author: "ada",
  origin: "",
  deliveryState: "delivered",
  ...more,
});
const started = (turnId) => ({ type: "status", turnId, turnStatus: "started", provider: "test", model: "test" });
const thought = (turnId, text) => ({ type: "reasoning", turnId, itemId: "thought", text });
const delta = (turnId, text, itemId = "answer") => ({ type: "text", turnId, itemId, text });
const done = (turnId, status = "completed") => ({ type: "done", turnId, status });
const retried = (turnId, ...discardedItems) => ({ type: "system_notice", turnId, noticeKind: "retry", message: "Again", discardedItems });
const wholeTurn = (turnId) => [said(turnId, turnId), started(turnId), done(turnId)];

/** What the server sends once it has rendered an answer up to `sequence`. */
const rendering = (turnId, sequence, words, more) => ({ turnId, itemId: "answer", sequence, start: 0, blocks: [`<p>${words}</p>`], ...more });

/** Returns the events in envelopes, numbered from `first`. */
const numbered = (events, first = 1) =>
  events.map((event, at) => ({ sequence: first + at, timestamp: "2026-01-01T00:00:00.000Z", event }));

function timelineOf(envelopes = [], rendered = []) {
  const timeline = new Timeline({ assistant: () => ({ name: "CTO" }) });
  timeline.append(envelopes, rendered);
  return timeline;
}

const texts = (timeline, selector) => [...timeline.element.querySelectorAll(selector)].map((each) => each.textContent);
const messages = (timeline) => texts(timeline, ".bubble");

/** Returns what the button "Copy answer" puts on the clipboard. */
function copiedAnswer(t, timeline) {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const writeText = t.mock.fn();
  navigator.clipboard = { writeText };
  timeline.element.querySelector("[aria-label='Copy answer']").click();
  return writeText.mock.calls[0].arguments[0];
}

describe("order", () => {
  test("turns stand in the order in which they ran, not in which they were sent", () => {
    const queued = ["a", "b"].map((id) => said(id, id, { deliveryState: "queued" }));
    assert.deepEqual(messages(timelineOf(numbered([...queued, ...wholeTurn("b"), ...wholeTurn("a")]))), ["b", "a"]);
  });

  test("messages that wait stand last, and a held one behind a queued one", () => {
    const waiting = [said("h", "held", { deliveryState: "held" }), said("q", "queued", { deliveryState: "queued" })];
    const timeline = timelineOf(numbered([...waiting, said("r", "running"), started("r")]));
    assert.deepEqual(messages(timeline), ["running", "queued", "held"]);
    assert.equal(timeline.queued, 1);
  });

  test("a message that was read mid-turn leaves the queue and is shown once, in that turn", () => {
    const timeline = timelineOf(numbered([said("a", "first"), started("a"), said("b", "also", { deliveryState: "queued" })]));
    timeline.append(numbered([said("a", "also", { steerId: "b", deliveryState: "inline" })], 4));
    assert.deepEqual(messages(timeline), ["first", "also"]);
    assert.equal(timeline.element.children.length, 1);
    assert.equal(timeline.queued, 0);
  });

  test("a message that replaces another hides it", () => {
    const events = [said("a", "old", { deliveryState: "unprocessed" }), said("b", "new", { replaces: "a" })];
    assert.deepEqual(messages(timelineOf(numbered(events))), ["new"]);
  });

  test("a note stays after the events that came before it", () => {
    const timeline = timelineOf(numbered(wholeTurn("a")));
    timeline.addNote(Object.assign(document.createElement("p"), { className: "bubble", textContent: "note" }));
    timeline.append(numbered(wholeTurn("b"), 4));
    assert.deepEqual(messages(timeline), ["a", "note", "b"]);
  });

  test("it is busy from a message to the end of its turn, and never for a lone notice", () => {
    const timeline = timelineOf(numbered([retried("notice")]));
    assert.equal(timeline.busy, false);
    timeline.append(numbered([said("a", "a")], 2));
    assert.equal(timeline.busy, true);
    timeline.append(numbered([done("a")], 3));
    assert.equal(timeline.busy, false);
  });
});

describe("duplicates", () => {
  const events = numbered([started("a"), thought("a", "one "), thought("a", "two "), thought("a", "three")]);

  test("events that come again after a reconnection count once", () => {
    const timeline = timelineOf(events.slice(0, 3));
    timeline.append(events.slice(1));
    assert.deepEqual(texts(timeline, ".reasoning-text"), ["one two three"]);
  });

  test("an earlier page that overlaps what is shown counts once", () => {
    const timeline = timelineOf(events.slice(2));
    timeline.prepend(events.slice(0, 3), []);
    assert.deepEqual(texts(timeline, ".reasoning-text"), ["one two three"]);
  });

  test("deltas that a whole answer includes are not added to it again", (t) => {
    const turn = numbered([started("a"), delta("a", "Hel"), delta("a", "lo"), delta("a", "!"), done("a")]);
    const timeline = timelineOf(turn, [rendering("a", 3, "Hello", { text: "Hello" })]);
    assert.equal(copiedAnswer(t, timeline), "Hello!");
  });
});

describe("gaps", () => {
  test("it resumes after its newest event, and from nowhere once it is cleared", () => {
    const timeline = timelineOf(numbered(wholeTurn("a"), 7));
    assert.equal(timeline.resumeAfter, 9);
    timeline.clear();
    assert.equal(timeline.resumeAfter, undefined);
    timeline.append(numbered(wholeTurn("b")));
    assert.deepEqual(messages(timeline), ["b"]);
  });

  test("a delta whose rendering was lost is asked for again", () => {
    const timeline = timelineOf(numbered([started("a"), delta("a", "Hi"), done("a")]));
    assert.equal(timeline.resumeAfter, 1);
    timeline.append([], [rendering("a", 2, "Hi")]);
    assert.equal(timeline.resumeAfter, 3);
  });
});

describe("retried text", () => {
  const events = numbered([started("a"), delta("a", "Broke o", "first"), retried("a", "first"), delta("a", "Whole"), done("a")]);
  const broken = rendering("a", 2, "Broke o", { itemId: "first", text: "Broke o" });
  const whole = rendering("a", 4, "Whole", { text: "Whole" });

  test("text that broke off is marked as soon as the retry is announced", () => {
    const timeline = timelineOf(events.slice(0, 2), [broken]);
    assert.deepEqual(texts(timeline, ".discarded"), []);
    timeline.append([events[2]]);
    assert.deepEqual(texts(timeline, ".discarded"), ["Broke o"]);
  });

  test("it is marked also if it is loaded after the retry", () => {
    const timeline = timelineOf(events.slice(2), [whole]);
    timeline.prepend(events.slice(0, 2), [broken]);
    assert.deepEqual(texts(timeline, ".markdown"), ["Broke o", "Whole"]);
    assert.deepEqual(texts(timeline, ".discarded"), ["Broke o"]);
  });

  test("it is no part of the copied answer", (t) => {
    assert.equal(copiedAnswer(t, timelineOf(events, [broken, whole])), "Whole");
  });
});

describe("paging", () => {
  const events = numbered(["a", "b", "c"].flatMap(wholeTurn));
  const pageBefore = async (before) => ({ events: events.filter(({ sequence }) => sequence < before).slice(-3), rendered: [] });

  function historyOf(timeline, fetchPage) {
    const scroller = () => ({ nearTop: true, keepingPlace: (change) => change() });
    return new History({ timeline, scroller, fetchPage, signal: new AbortController().signal });
  }

  test("a chat looks the same wherever its pages are cut", () => {
    const call = { turnId: "a", itemId: "call", tool: "read" };
    const chat = numbered([
      said("a", "first"),
      started("a"),
      thought("a", "one "),
      thought("a", "two "),
      thought("a", "three"),
      said("b", "typo", { deliveryState: "queued" }),
      { ...call, type: "tool_call", args: { path: "README.md" } },
      { ...call, type: "tool_result", result: "text", status: "completed" },
      done("a"),
      ...wholeTurn("b"),
    ]);
    const whole = timelineOf(chat);
    assert.deepEqual(messages(whole), ["first", "b"]);
    for (let cut = 1; cut < chat.length; cut++) {
      const timeline = timelineOf(chat.slice(cut));
      timeline.prepend(chat.slice(0, cut), []);
      assert.equal(timeline.element.textContent, whole.element.textContent, `cut after event ${cut}`);
    }
  });

  test("an earlier page's rendering does not replace a later one", () => {
    const turn = numbered([started("a"), delta("a", "Hel"), delta("a", "lo")]);
    const timeline = timelineOf(turn.slice(2), [rendering("a", 3, "Hello", { text: "Hello" })]);
    timeline.prepend(turn.slice(0, 2), [rendering("a", 2, "Hel", { text: "Hel" })]);
    assert.deepEqual(texts(timeline, ".markdown"), ["Hello"]);
  });

  test("pages are loaded back to the first event, and no further", async (t) => {
    const timeline = timelineOf(events.slice(6));
    const fetchPage = t.mock.fn(pageBefore);
    await historyOf(timeline, fetchPage).loadWhile(() => true);
    assert.deepEqual(fetchPage.mock.calls.map((call) => call.arguments[0]), [7, 4]);
    assert.deepEqual(messages(timeline), ["a", "b", "c"]);
  });

  test("a page that was asked for before the timeline was cleared is dropped", async () => {
    const timeline = timelineOf(events.slice(6));
    const loading = historyOf(timeline, pageBefore).loadWhile(() => true);
    timeline.clear();
    timeline.append(events.slice(6));
    await loading;
    assert.deepEqual(messages(timeline), ["c"]);
  });

  test("after a failure only the reader starts it again", async (t) => {
    const timeline = timelineOf(events.slice(3));
    const fetchPage = t.mock.fn(pageBefore);
    fetchPage.mock.mockImplementationOnce(() => Promise.reject(Object.assign(new Error("No."), { refused: true })));
    const history = historyOf(timeline, fetchPage);
    await history.loadWhile(() => true);
    history.loadIfNear();
    await settled();
    assert.deepEqual(messages(timeline), ["b", "c"]);
    history.element.querySelector("button").click();
    await settled();
    assert.deepEqual(messages(timeline), ["a", "b", "c"]);
  });

  test("it takes no more than 60,000 events, and says so", async () => {
    const timeline = timelineOf([...events.slice(6), ...numbered([done("c")], 60_004)]);
    const history = historyOf(timeline, pageBefore);
    await history.loadWhile(() => true);
    assert.equal(timeline.oldest, 5);
    assert.match(history.element.textContent, /as far back as one page goes/);
  });
});
