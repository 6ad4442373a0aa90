import { keepRead, keptRead } from "../phone/reads.js";
import { boot } from "./boot.js";
import { pause } from "./clock.js";
import { post } from "./requests.js";

class CommandError extends Error {
  /** `refused` means that the server decided against it. Otherwise the command may or may not have run. */
  constructor(code, message, refused) {
    super(message);
    this.code = code;
    this.refused = refused;
  }
}

/** Emits each refusal under its code. */
export const refusals = new EventTarget();

/**
 * The writes whose replies were lost, by what they asked. The same write goes again under the same id, so it runs once.
 * An id is dropped after a while, or when a newer write that may have undone it is answered.
 */
const unanswered = new Map();
const KEPT_MS = 10 * 60_000;
const [MAKES, REMOVES] = [/\.(spawn|create|start)/, /\.(delete|remove|cancel|revoke)/];
/** Two equal keystrokes are two keystrokes. */
const NEVER_THE_SAME = /\.terminalWrite$/;

/** Every command carries a `commandId`. While the server is away, a few reads give their last result. */
export async function command(action, args = {}, { projectId, commandId } = {}) {
  const isWrite = !boot.repeatableCommands.includes(action) && !NEVER_THE_SAME.test(action);
  const asked = isWrite && !commandId && JSON.stringify([action, projectId, args]);
  for (const [each, { at }] of unanswered) if (Date.now() - at > KEPT_MS) unanswered.delete(each);
  const id = commandId ?? unanswered.get(asked)?.id ?? newCommandId();
  const mayUndo = (each) => REMOVES.test(action) || !MAKES.test(unanswered.get(each).action);
  const overtaken = isWrite && !unanswered.has(asked) ? [...unanswered.keys()].filter(mayUndo) : [asked];
  try {
    const result = await ask(action, args, projectId, id);
    for (const each of overtaken) unanswered.delete(each);
    keepRead(action, projectId, result);
    return result;
  } catch (error) {
    // Neither of these refusals tells how an earlier try ended.
    const isOpen = error.code === "rate_limited" || error.message.startsWith("This command is still running");
    if (error.refused && !isOpen) unanswered.delete(asked);
    else if (asked && !unanswered.has(asked)) unanswered.set(asked, { id, action, at: Date.now() });
    const kept = error.code === "unreachable" && (await keptRead(action, projectId));
    if (kept) return kept;
    throw error;
  }
}

/** For what can't wait in a queue. */
export const needsServer = (what) => (error) => {
  if (error.code === "unreachable") error.message = `${what} needs the server, which can’t be reached. Try again later.`;
  throw error;
};

async function ask(action, args, projectId, commandId) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": boot.csrfToken };
  const body = JSON.stringify({ args, projectId, commandId });
  const { status, reply } = await post(`/api/v1/commands/${action}`, headers, body).catch(() => {
    throw new CommandError("unreachable", "The server can’t be reached. Try again in a moment.", false);
  });
  if (reply.ok) return reply.result;
  if (status === 401) location.assign("/sign-in");
  refusals.dispatchEvent(new Event(reply.error.code));
  throw new CommandError(reply.error.code, reply.error.message, status < 500);
}

/** Not crypto.randomUUID, which pages served over plain HTTP lack. */
export function newCommandId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Of version 4. */
export const newUuid = () => newCommandId().replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, "$1-$2-4$3-8$4-$5");

/** Tries again after each delay, unless the server refused or the result is no longer wanted. */
export async function withRetries(delays, attempt, wanted) {
  for (const delay of delays) {
    try {
      return await attempt();
    } catch (error) {
      if (error.refused) throw error;
      await pause(delay);
      if (!wanted()) throw error;
    }
  }
  return attempt();
}
