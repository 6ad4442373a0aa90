// The offline queue, with the real `command` and storage. Only `fetch` and the timers are replaced.

import assert from "node:assert/strict";
import { afterEach, beforeEach, mock, test } from "node:test";

import { newWindow, settled } from "./page.js";

const RETRY_MS = 5000;

const accept = () => ({ status: 200, json: async () => ({ ok: true, result: {} }) });
const refuse = (code, message, status = 403) => ({ status, json: async () => ({ ok: false, error: { code, message } }) });
const beAway = () => Promise.reject(new TypeError("Failed to fetch"));
const message = (text, more) => ({ projectId: "project", sessionId: "chat", text, attachments: [], commandId: `id-${text}`, ...more });

let pagesLoaded = 0;
/** Returns a queue of its own on the same storage, as another page has. */
const loadPage = async () => (await import(`../../templates/static/js/phone/unsent.js?page=${++pagesLoaded}`)).unsent;

let unsent;
/** Gives the server's answer to a request. */
let answer;
let requests;

const sentTexts = () => requests.map(({ args }) => args.text);
const waitingTexts = () => unsent.all.map(({ text }) => text);

beforeEach(async () => {
  newWindow();
  localStorage.clear();
  unsent = await loadPage();
  answer = accept;
  requests = [];
  mock.timers.enable({ apis: ["setTimeout"] });
  mock.method(globalThis, "fetch", async (url, { body }) => {
    requests.push({ url, ...JSON.parse(body) });
    return answer(requests.at(-1));
  });
});

afterEach(() => mock.reset());

/** Adds messages while the server is away. Then the server is back, but the queue has yet to try again. */
async function queueOffline(...messages) {
  answer = beAway;
  for (const each of messages) unsent.add(each);
  await settled();
  answer = accept;
  requests = [];
}

/** Queues the messages, and lets the server refuse the one whose text is "bad". */
async function queueWithRefusal(...messages) {
  await queueOffline(...messages);
  answer = ({ args }) => (args.text === "bad" ? refuse("conflict", "Too long.") : accept());
  await unsent.flush();
}

test("messages go in order when the browser is online again, and leave the queue", async () => {
  await queueOffline(message("one"), message("two"));
  assert.deepEqual(waitingTexts(), ["one", "two"]);
  dispatchEvent(new Event("online"));
  await settled();
  assert.deepEqual(sentTexts(), ["one", "two"]);
  assert.deepEqual(waitingTexts(), []);
});

test("a project's message and a personal one each go to their own command", async () => {
  await queueOffline(message("one", { attachments: [{ path: "a.png" }] }), message("two", { projectId: undefined, sessionId: "own" }));
  await unsent.flush();
  assert.deepEqual(requests, [
    {
      url: "/api/v1/commands/chat.send",
      projectId: "project",
      commandId: "id-one",
      args: { sessionId: "chat", text: "one", attachments: [{ path: "a.png" }] },
    },
    { url: "/api/v1/commands/personalChats.send", commandId: "id-two", args: { sessionId: "own", text: "two", attachments: [] } },
  ]);
});

test("the queue outlasts its page", async () => {
  await queueOffline(message("one"));
  await (await loadPage()).flush();
  assert.deepEqual(sentTexts(), ["one"]);
});

test("a message that is added twice waits once", async () => {
  await queueOffline(message("one"), message("one"));
  assert.deepEqual(waitingTexts(), ["one"]);
});

test("only one message is on its way at a time", async () => {
  let release;
  answer = () => new Promise((resolve) => (release = () => resolve(accept())));
  unsent.add(message("one"));
  unsent.add(message("two"));
  await settled();
  assert.deepEqual(sentTexts(), ["one"]);
  answer = accept;
  release();
  await settled();
  assert.deepEqual(sentTexts(), ["one", "two"]);
});

for (const [cause, failure] of Object.entries({
  "a lost reply": beAway,
  "a host that is away": () => refuse("host_unavailable", "Away.", 503),
  "a lapsed sign-in": () => refuse("auth_failed", "Sign in."),
  "a newer sign-in": () => refuse("forbidden_command", "CSRF failed."),
})) {
  test(`after ${cause} a message goes again in five seconds, under the same id`, async () => {
    answer = failure;
    unsent.add(message("one"));
    await settled();
    answer = accept;
    mock.timers.tick(RETRY_MS - 1);
    await settled();
    assert.equal(requests.length, 1);
    mock.timers.tick(1);
    await settled();
    assert.deepEqual(requests.map(({ commandId }) => commandId), ["id-one", "id-one"]);
    assert.deepEqual(waitingTexts(), []);
  });
}

test("a refused message keeps its reason, and holds up its own chat alone", async () => {
  await queueWithRefusal(message("bad"), message("behind"), message("elsewhere", { sessionId: "other" }));
  assert.deepEqual(sentTexts(), ["bad", "elsewhere"]);
  assert.deepEqual(unsent.of("chat").map(({ problem }) => problem), ["Too long.", undefined]);
});

test("discarding a refused message lets those behind it go", async () => {
  await queueWithRefusal(message("bad"), message("behind"));
  unsent.discard("id-bad");
  await settled();
  assert.deepEqual(sentTexts(), ["bad", "behind"]);
});

test("a refused message is tried again in its place, under a new id", async () => {
  await queueWithRefusal(message("bad"), message("behind"));
  answer = accept;
  unsent.retry("id-bad");
  await settled();
  assert.deepEqual(sentTexts(), ["bad", "bad", "behind"]);
  assert.notEqual(requests[1].commandId, "id-bad");
});

test("a message that storage has no room for is refused, and the others stay", async () => {
  await queueOffline(message("one"));
  assert.throws(() => unsent.add(message("huge", { text: "x".repeat(6_000_000) })), /no room/);
  assert.deepEqual(waitingTexts(), ["one"]);
});

test("it announces its own changes and another tab's", async () => {
  const onChange = mock.fn();
  unsent.addEventListener("change", onChange);
  await queueOffline(message("one"));
  assert.equal(onChange.mock.callCount(), 1);
  dispatchEvent(new Event("storage"));
  assert.equal(onChange.mock.callCount(), 2);
});
