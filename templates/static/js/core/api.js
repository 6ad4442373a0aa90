import { boot } from "./boot.js";

const TIMEOUT_MS = 60_000;

export class CommandError extends Error {
  /** `refused` means that the server decided against it. Otherwise the command may or may not have run. */
  constructor(code, message, refused) {
    super(message);
    this.code = code;
    this.refused = refused;
  }
}

/** Emits each refusal under its code. */
export const refusals = new EventTarget();

export async function command(action, args = {}, { projectId, commandId } = {}) {
  let response, reply;
  try {
    response = await fetch(`/api/v1/commands/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": boot.csrfToken },
      body: JSON.stringify({ args, projectId, commandId }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    reply = await response.json();
  } catch {
    throw new CommandError("unreachable", "The server can’t be reached. Try again in a moment.", false);
  }
  if (reply.ok) return reply.result;
  if (response.status === 401) location.assign("/sign-in");
  refusals.dispatchEvent(new Event(reply.error.code));
  throw new CommandError(reply.error.code, reply.error.message, response.status < 500);
}

/** Not crypto.randomUUID, which pages served over plain HTTP lack. */
export function newCommandId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Tries again after each delay, unless the server refused or the result is no longer wanted. */
export async function withRetries(delays, attempt, wanted) {
  for (const delay of delays) {
    try {
      return await attempt();
    } catch (error) {
      if (error.refused) throw error;
      await new Promise((resolve) => setTimeout(resolve, delay));
      if (!wanted()) throw error;
    }
  }
  return attempt();
}
