import { h } from "../core/dom.js";
import { copyButton } from "../core/widgets.js";

/** One stretch of a model's text: the blocks that the server rendered, and their Markdown source. */
export class Answer {
  element = h("div", { class: "markdown" });
  source = "";
  #sourceSequence = 0;
  #renderedSequence = 0;
  #blocks = [];

  /** The last delta, if its rendering has yet to arrive. */
  get unrenderedSequence() {
    return this.#sourceSequence > this.#renderedSequence ? this.#sourceSequence : null;
  }

  apply({ sequence, event }) {
    if (sequence <= this.#sourceSequence) return;
    this.source += event.text;
    this.#sourceSequence = sequence;
  }

  render({ sequence, start, blocks, text }, { live }) {
    if (text !== undefined && sequence >= this.#sourceSequence) [this.source, this.#sourceSequence] = [text, sequence];
    if (!live && sequence < this.#renderedSequence) return;
    this.#renderedSequence = sequence;
    blocks.forEach((html, offset) => this.#setBlock(start + offset, html));
    for (const surplus of this.#blocks.splice(start + blocks.length)) surplus?.element.remove();
  }

  #setBlock(index, html) {
    const old = this.#blocks[index];
    if (old?.html === html) return;
    const element = blockOf(html);
    if (old) old.element.replaceWith(element);
    else this.element.append(element);
    this.#blocks[index] = { html, element };
  }
}

export const markdownOf = (blocks) => h("div", { class: "markdown" }, blocks.map(blockOf));

/** The one place where markup enters the page. The server has sanitized it. */
function blockOf(html) {
  const block = h("div", { class: "block", dir: "auto" });
  block.innerHTML = html;
  for (const pre of block.querySelectorAll("pre")) {
    const language = pre.querySelector("code")?.className.replace("language-", "");
    const copy = copyButton("Copy code", () => pre.textContent);
    pre.tabIndex = 0;
    wrap(pre, h("div", { class: "code" }, h("div", { class: "code-bar" }, h("span", {}, language || "text"), copy)));
  }
  for (const table of block.querySelectorAll("table")) wrap(table, h("div", { class: "table-box", tabIndex: 0 }));
  return block;
}

function wrap(element, wrapper) {
  element.replaceWith(wrapper);
  wrapper.append(element);
}
