import { h } from "../core/dom.js";
import { outsideLink } from "../core/widgets.js";

const FENCE = /^```[^\n`]*\n([^]*?)^```[ \t]*$/m;
const CODE_OR_ADDRESS = /(`[^`\n]+`|https?:\/\/[^\s<>"`[\]]*[^\s<>"`[\]().,;:!?'*_])/i;

/** Other people's Markdown, as text. Code is set apart, and a link always shows where it leads. */
export function issueText(text) {
  const blocks = text.split(FENCE).map((part, at) => {
    if (at % 2) return h("pre", { class: "plain", tabIndex: 0 }, part);
    return part.trim() && h("p", { dir: "auto" }, part.trim().split(CODE_OR_ADDRESS).map(inline));
  });
  return h("div", { class: "issue-text" }, blocks);
}

function inline(part, at) {
  if (at % 2 === 0) return part;
  return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : outsideLink(part, part);
}
