// A link from memory to the message that something came from.

import { link, messageUrl } from "../links.js";

/**
 * The message may be in the thread or in any other chat of the project.
 * @param {import("../seat.js").Seat} seat
 * @param {{ sessionId: string, turnId: string, sequence: number, isAside?: boolean }} place
 * @returns {HTMLElement}
 */
export function messageLink(seat, place) {
  return link(messageUrl(seat.project.id, place), "Show message");
}
