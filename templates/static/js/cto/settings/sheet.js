import { h, uniqueId } from "../../core/dom.js";
import { Outcome, button, iconButton } from "../../core/widgets.js";
import { identitySection } from "./identity.js";
import { memorySection } from "./memory.js";
import { modelSection } from "./model.js";
import { promptSection } from "./prompt.js";
import { setupSection } from "./setup.js";

/** The settings. Each section gives its `content`, and a `refresh()` that leaves an edit in progress alone. */
export class SettingsSheet {
  #dialog;
  #body;
  #sections;

  constructor(seat, { onSetupReset }) {
    const afterReset = () => {
      this.#dialog.close();
      onSetupReset();
    };
    this.#sections = [
      frame("Identity", identitySection(seat)),
      frame("Model", modelSection(seat)),
      frame("Memory", memorySection(seat)),
      frame("Prompt", promptSection(seat)),
      frame("Setup", setupSection(seat, afterReset)),
    ];
    const links = this.#sections.map(({ title }) => button(title, () => this.#goTo(title), "quiet"));
    this.#body = h(
      "div",
      { class: "sheet-body" },
      !seat.canWrite && h("p", { class: "read-only" }, "You can read these settings, but not change them."),
      this.#sections.map((section) => section.element),
    );
    this.#dialog = h(
      "dialog",
      { class: "sheet", "aria-label": "Settings" },
      h(
        "header",
        {},
        h("h2", {}, "Settings"),
        iconButton("close", "Close settings", () => this.#dialog.close()),
      ),
      h("nav", { "aria-label": "Sections" }, links),
      this.#body,
    );
    // The sheet's content covers the dialog, so only a press on the backdrop has the dialog as its target.
    this.#dialog.onmousedown = (event) => event.target === this.#dialog && this.#dialog.close();
    seat.addEventListener("change", () => this.#dialog.open && this.#refresh());
    document.body.append(this.#dialog);
  }

  open(title) {
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#refresh();
    if (title) this.#goTo(title);
  }

  remove() {
    this.#dialog.close();
    this.#dialog.remove();
  }

  #refresh() {
    for (const section of this.#sections) section.refresh();
  }

  #goTo(title) {
    const { element } = this.#sections.find((section) => section.title === title);
    element.querySelector("h3").focus({ preventScroll: true });
    this.#body.scrollTop = element.offsetTop + element.clientTop;
  }
}

function frame(title, { content, refresh }) {
  const heading = h("h3", { id: uniqueId(), tabIndex: -1 }, title);
  const problem = new Outcome();
  return {
    title,
    element: h("section", { class: "stack", "aria-labelledby": heading.id }, heading, problem.element, content),
    async refresh() {
      try {
        await refresh();
        problem.show();
      } catch (error) {
        problem.show(error.message, true);
      }
    },
  };
}
