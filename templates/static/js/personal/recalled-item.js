// Something from earlier in a personal chat that an answer recalled.

import { h } from "../core/dom.js";
import { link } from "../cto/links.js";
import { byline, kindIcon } from "../search/found.js";
import { chatUrl } from "./addresses.js";

/**
 * Draw it as a link to the message.
 * @param {string} sessionId
 * @param {any} item One of the `items` of a `memory_recalled` event.
 * @returns {HTMLElement}
 */
export function recalledItem(sessionId, item) {
  const snippet = h("span", { class: "snippet", dir: "auto" }, item.snippet);
  const content = [kindIcon(item.kind), h("span", { class: "found-text" }, snippet, byline(item))];
  return Object.assign(link(chatUrl(sessionId, item.place), content), { className: "found" });
}
