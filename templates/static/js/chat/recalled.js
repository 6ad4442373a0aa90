import { fill, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { fold } from "../core/widgets.js";

/** What the model was shown from outside its window. `itemOf(item)` draws one, with the way to its source. */
export class Recalled {
  #title = h("span");
  #list = h("ul", { class: "recalled" });
  element = fold(this.#title, this.#list);
  #itemOf;
  #newest = 0;

  constructor(itemOf) {
    this.#itemOf = itemOf;
  }

  apply({ sequence, event: { items } }) {
    if (sequence < this.#newest) return;
    this.#newest = sequence;
    this.element.hidden = !items.length; // they were forgotten since
    this.#title.textContent = `Recalled ${counted(items.length, "item")} from memory`;
    fill(
      this.#list,
      items.map((item) => h("li", {}, this.#itemOf(item))),
    );
  }
}
