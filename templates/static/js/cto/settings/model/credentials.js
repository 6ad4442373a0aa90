import { command } from "../../../core/api.js";
import { boot } from "../../../core/boot.js";
import { fill, h, uniqueId } from "../../../core/dom.js";
import { withCode } from "../../../core/format.js";
import { Outcome, block, button, fold } from "../../../core/widgets.js";

const TITLE = "Keys and local servers";
const SOURCES = { saved: "Saved", environment: "From the server’s environment" };
const EXAMPLES = { ADE_LOCAL_BASE_URL: "http://127.0.0.1:11434/v1" };

const ofApis = (offers) => offers.filter((offer) => offer.provider === "api");

/** The server's keys and addresses. Admins edit them, and others see only what is ready. */
export const credentialsBlock = (afterSave) => (boot.user.isAdmin ? editable(afterSave) : readOnly());

function readOnly() {
  const list = h("ul", { class: "folds apis" });
  const row = ({ label, problem }) =>
    h("li", {}, label, h("span", { class: `readiness ${problem ? "" : "ready"}` }, problem ? "Not ready" : "Ready"));
  return {
    element: block(TITLE, null, h("p", { class: "hint" }, "Only an admin can save keys and addresses."), list),
    showOffers: (offers) => fill(list, ofApis(offers).map(row)),
    refresh() {},
  };
}

function editable(afterSave) {
  const rows = new Map();
  // A vendor's first setting is the one that it can't do without.
  const firstRows = new Map();
  const [main, more] = [h("div", { class: "stack tight" }), h("div", { class: "stack tight" })];
  let offers = [];

  function show({ settings }) {
    for (const setting of settings) {
      if (!rows.has(setting.name)) addRow(setting);
      rows.get(setting.name).show(setting);
    }
    showProblems();
  }

  function addRow(setting) {
    const row = settingRow(setting, save);
    rows.set(setting.name, row);
    (firstRows.has(setting.vendor) ? more : main).append(row.element);
    if (!firstRows.has(setting.vendor)) firstRows.set(setting.vendor, row);
  }

  function showProblems() {
    for (const { vendor, problem } of ofApis(offers)) firstRows.get(vendor)?.showProblem(problem);
  }

  async function save(name, value) {
    const settings = await command("providers.saveSetting", { name, value });
    rows.get(name).forgetEdit();
    show(settings);
    await afterSave();
    return value === null ? "Removed." : "Saved.";
  }

  const hint = h("p", { class: "hint" }, "They serve every project and chat. Keys are stored encrypted and never shown again.");
  return {
    element: block(TITLE, null, hint, main, fold("Gateways and other settings", more)),
    showOffers(latest) {
      offers = latest;
      showProblems();
    },
    refresh: async () => show(await command("providers.listSettings")),
  };
}

function settingRow({ name, label, kind }, save) {
  let edited = false;
  const outcome = new Outcome();
  const input = h("input", {
    id: uniqueId(),
    type: kind === "key" ? "password" : "text",
    inputMode: { url: "url", number: "numeric" }[kind],
    autocomplete: kind === "key" ? "new-password" : "off",
    autocapitalize: "off",
    spellcheck: false,
    required: true,
    oninput: () => (edited = true),
  });
  const source = h("span", { class: "hint" });
  const trouble = h("p", { class: "hint trouble", hidden: true });
  const remove = button("Remove", () => outcome.of(() => save(name, null)), "quiet");
  remove.setAttribute("aria-label", `Remove ${label}`);
  const onsubmit = (event) => {
    event.preventDefault();
    outcome.of(() => save(name, input.value.trim()));
  };
  return {
    element: h(
      "form",
      { class: "field", onsubmit },
      h("div", { class: "spread" }, h("label", { htmlFor: input.id }, label), source),
      h(
        "div",
        { class: "inline" },
        input,
        h("button", { class: "button", "aria-label": `Save ${label}` }, "Save"),
        remove,
      ),
      trouble,
      outcome.element,
    ),
    forgetEdit: () => (edited = false),
    /** An empty field speaks for itself. */
    showProblem(problem) {
      trouble.hidden = !problem || !source.textContent;
      fill(trouble, problem && withCode(problem));
    },
    show(setting) {
      source.textContent = SOURCES[setting.source] ?? "";
      remove.hidden = setting.source !== "saved";
      input.placeholder = kind === "key" && setting.source ? "••••••••••••" : (EXAMPLES[name] ?? "");
      if (!edited) input.value = setting.value ?? "";
    },
  };
}
