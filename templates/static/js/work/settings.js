import { h } from "../core/dom.js";
import { Outcome, actionForm, block, button, field, hint, iconButton } from "../core/widgets.js";
import { reviewerForm } from "./reviewer-form.js";
import { rulesForm } from "./rules-form.js";

/** How work is checked and landed, and the sheet that shows it. Emits `change` when that has been read. */
export class WorkSettings extends EventTarget {
  current = null;
  #seat;
  #signal;
  #dialog = null;
  #problem = new Outcome();
  #reads = 0;

  constructor(seat, signal) {
    super();
    [this.#seat, this.#signal] = [seat, signal];
  }

  refresh() {
    return this.#take("work.getSettings");
  }

  async open() {
    (this.#dialog ??= this.#build()).showModal();
    Outcome.forgetFinished(this.#dialog);
    if (this.current) this.dispatchEvent(new Event("change"));
    await this.#problem.of(() => this.refresh());
  }

  async #take(action, args) {
    const read = ++this.#reads;
    const settings = await this.#seat.call(action, args);
    if (read !== this.#reads && this.current) return;
    this.current = settings;
    this.dispatchEvent(new Event("change"));
  }

  #build() {
    const { isOwner } = this.#seat;
    const parts = [
      rulesForm(isOwner, (changes) => this.#take("work.updateSettings", changes)),
      reviewerForm(this.#seat, (changes) => this.#take("work.updateSettings", changes)),
      tokenForm(isOwner, (token) => this.#take("work.setGitHubToken", { token })),
    ];
    const body = h("section", { class: "stack", hidden: true }, parts.map((part) => part.element));
    const readOnly = !isOwner && h("p", { class: "read-only" }, "You can read these settings. An owner can change them.");
    const close = iconButton("close", "Close settings", () => dialog.close());
    const dialog = h(
      "dialog",
      { class: "sheet work-settings", "aria-label": "Work settings" },
      h("header", {}, h("h2", {}, "Work settings"), close),
      h("div", { class: "sheet-body" }, readOnly, body, this.#problem.element),
    );
    // The sheet's content covers the dialog, so only a press on the backdrop has the dialog as its target.
    dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
    this.addEventListener("change", () => {
      body.hidden = false;
      for (const part of parts) part.show(this.current);
    });
    this.#signal.addEventListener("abort", () => dialog.remove());
    return document.body.appendChild(dialog);
  }
}

function tokenForm(isOwner, save) {
  const token = h("input", { type: "password", required: true, autocomplete: "off" });
  const [repository, status, outcome] = [hint(), h("p", { class: "readiness" }), new Outcome()];
  const remove = button("Remove token", () => outcome.of(() => save(null)), "small");
  const action = async () => {
    await save(token.value);
    token.value = "";
    return "Saved.";
  };
  const note = "For pushes and pull requests. It is stored encrypted, and never shown again.";
  const form = isOwner && actionForm({ label: "Save token", action, kind: "" }, field("GitHub token", token, note));
  return {
    element: block("GitHub", null, repository, h("div", { class: "spread" }, status, remove, outcome.element), form),
    show({ github }) {
      repository.textContent = github.repository
        ? `Pull requests go to ${github.repository}.`
        : `None of the project’s own repositories is on ${github.site}, so lanes land by a local merge. ` +
          "They are listed in the thread’s Settings, under Walls.";
      status.textContent = github.hasToken ? "A token is saved" : "No token is saved";
      status.classList.toggle("ready", github.hasToken);
      remove.hidden = !isOwner || !github.hasToken;
    },
  };
}
