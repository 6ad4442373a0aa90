import { h } from "../../core/dom.js";
import { icon } from "../../core/icons.js";
import { Outcome } from "../../core/widgets.js";
import { byline, kindIcon, successor, wholeText } from "../../search/found.js";
import { link, sourceUrl } from "../links.js";

/** Something that an answer recalled: a link to its source or, where there is none to go to, a fold with all of it. */
export function recalledItem(seat, item) {
  const url = sourceUrl(seat.project.id, item);
  const snippet = h("span", { class: "snippet", dir: "auto" }, item.snippet);
  const content = [kindIcon(item.kind), h("span", { class: "found-text" }, snippet, byline(item))];
  if (url) return Object.assign(link(url, content), { className: "found" });

  const outcome = new Outcome();
  const details = h("details", {}, h("summary", { class: "found" }, content, icon("chevron")), outcome.element);
  async function load() {
    const { rows } = await seat.call("cto.searchMemory", { query: item.snippet, kinds: [item.kind], limit: 50 });
    const row = rows.find(({ key }) => key === item.key);
    if (!row) return "Memory no longer holds this.";
    details.append(wholeText(row));
    if (row.supersededBy) details.lastChild.append(successor(row));
    return "";
  }
  details.addEventListener("toggle", () => details.open && !details.querySelector(".whole-text") && outcome.of(load));
  return details;
}
