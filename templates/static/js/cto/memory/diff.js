import { h } from "../../core/dom.js";

const CONTEXT = 80;
const TAGS = { added: "ins", removed: "del" };

/** The server's runs, with the middle of a long unchanged one left out. */
export function diffView(runs) {
  const shown = ({ change, text }) => {
    if (change in TAGS) return h(TAGS[change], {}, text);
    const letters = [...text];
    if (letters.length < CONTEXT * 3) return text;
    return `${letters.slice(0, CONTEXT).join("")} … ${letters.slice(-CONTEXT).join("")}`;
  };
  return h("p", { class: "diff", dir: "auto" }, runs.map(shown));
}
