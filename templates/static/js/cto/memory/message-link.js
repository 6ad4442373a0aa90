// A link from memory to the message that something came from.

import { link, messageUrl, workUrl } from "../links.js";

/**
 * The message may be in the thread or in any other chat of the project.
 * @param {import("../seat.js").Seat} seat
 * @param {{ sessionId: string, turnId: string, sequence: number }} place
 * @returns {HTMLElement}
 */
export function messageLink(seat, place) {
  const inChat = { chat: place.sessionId, turn: place.turnId, at: place.sequence };
  const state = /** @type {Api.Result<"cto.getState"> | null} */ (seat.state);
  const isInThread = place.sessionId === state?.sessionId;
  return link(isInThread ? messageUrl(seat.project.id, place) : workUrl(seat.project.id, inChat), "Show message");
}
