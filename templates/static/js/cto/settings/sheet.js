import { h } from "../../core/dom.js";
import { Tabs } from "../../core/tabs.js";
import { Outcome, iconButton } from "../../core/widgets.js";
import { wallsSection } from "../../walls/section.js";
import { memorySection } from "../memory/section.js";
import { identitySection } from "./identity.js";
import { modelSection } from "./model/section.js";
import { promptSection } from "./prompt.js";
import { setupSection } from "./setup.js";
import { teamSection } from "./team.js";
import { usageSection } from "./usage/section.js";

/** The settings. Each section gives its `content`, and a `refresh()` that leaves an edit in progress alone. */
export class SettingsSheet {
  #dialog;
  #sections;
  #tabs;
  #memory;
  #loading;

  constructor(seat, { onSetupReset }) {
    const afterReset = () => {
      this.#dialog.close();
      onSetupReset();
    };
    this.#memory = memorySection(seat);
    this.#sections = [
      frame("Identity", identitySection(seat)),
      frame("Model", modelSection(seat)),
      frame("Memory", this.#memory),
      frame("Prompt", promptSection(seat)),
      frame("Usage", usageSection(seat)),
      frame("Walls", wallsSection(seat)),
      frame("Team", teamSection(seat)),
      frame("Setup", setupSection(seat, afterReset)),
    ];
    const readOnly =
      !seat.canWrite && h("p", { class: "read-only" }, "You can read these settings, but not change them.");
    const body = h("div", { class: "sheet-body" }, readOnly);
    this.#tabs = new Tabs("Sections", this.#sections, () => {
      body.scrollTop = 0;
      Outcome.forgetFinished(body);
      this.#memory.clearNews();
      this.#refresh();
    });
    body.append(...this.#tabs.panels);
    this.#dialog = h(
      "dialog",
      { class: "sheet", "aria-label": "Settings" },
      h(
        "header",
        {},
        h("h2", {}, "Settings"),
        iconButton("close", "Close settings", () => this.#dialog.close()),
      ),
      this.#tabs.list,
      body,
    );
    // The sheet's content covers the dialog, so only a press on the backdrop has the dialog as its target.
    this.#dialog.addEventListener("mousedown", (event) => event.target === this.#dialog && this.#dialog.close());
    seat.addEventListener("change", () => this.#dialog.open && this.#refresh());
    document.body.append(this.#dialog);
  }

  /** `part` is a selector within the section. Its place is known only once what is above it has loaded. */
  async open(title = this.#tabs.current ?? this.#sections[0].title, part = null) {
    if (!this.#dialog.open) this.#dialog.showModal();
    this.#tabs.select(title);
    if (!part) return;
    await this.#loading;
    this.#dialog.querySelector(part).scrollIntoView({ block: "center" });
  }

  showFact(factId) {
    this.open("Memory");
    this.#memory.showFact(factId);
  }

  remove() {
    this.#dialog.close();
    this.#dialog.remove();
  }

  #refresh() {
    this.#loading = this.#sections.find((section) => section.title === this.#tabs.current).refresh();
  }
}

function frame(title, { content, refresh }) {
  const problem = new Outcome();
  return {
    title,
    content: [problem.element, content],
    async refresh() {
      try {
        await refresh();
        problem.show();
      } catch (error) {
        problem.fail(error);
      }
    },
  };
}
