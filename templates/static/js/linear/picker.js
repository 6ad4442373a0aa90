import { fill, h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { Outcome, hint, openModal } from "../core/widgets.js";
import { troubles } from "./labels.js";

const MOST_SHOWN = 100;

/**
 * A choice among what `load()` gives: `warnings`, and `choices`, each with an `id`, a `name` and perhaps a `mark`.
 * Not a select, which would write to Linear at each arrow key.
 */
export function openPicker(title, { load, currentId, choose }) {
  const words = h("input", { placeholder: "Filter", "aria-label": "Filter", autocomplete: "off" });
  const [list, notices, outcome] = [h("div", { class: "choices" }), h("div", { class: "stack tight" }), new Outcome()];
  let choices = null;

  function onkeydown(event) {
    const stops = [words, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length).focus();
  }

  function onsubmit(event) {
    event.preventDefault();
    if (words.value.trim()) list.querySelector("button")?.click();
  }

  openModal(title, (close) => {
    function row({ id, name, mark }) {
      const onclick = () => outcome.of(() => choose(id).then(close));
      const props = { type: "button", "aria-current": id === currentId ? "true" : null, onclick };
      return h("button", props, mark, h("span", {}, name), id === currentId && icon("check"));
    }
    function draw() {
      if (!choices) return;
      const fitting = choices.filter(({ name }) => name.toLowerCase().includes(words.value.trim().toLowerCase()));
      const note = fitting.length > MOST_SHOWN ? "Type to see the rest." : !fitting.length && "There is none to choose.";
      fill(list, fitting.slice(0, MOST_SHOWN).map(row), note && hint(note));
    }
    async function read() {
      fill(notices, hint("Loading…"));
      words.focus();
      const answer = await load().catch((error) => ({ error }));
      fill(notices, troubles(answer, read));
      ({ choices } = answer);
      draw();
    }
    read();
    const props = { class: "stack tight", onsubmit, onkeydown, oninput: draw };
    return h("form", props, h("div", { class: "field" }, words), notices, list, outcome.element);
  });
}
