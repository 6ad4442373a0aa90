import { command } from "../../core/api.js";
import { h, uniqueId } from "../../core/dom.js";
import { Outcome, button, fold } from "../../core/widgets.js";

const SOURCES = { saved: "Saved", environment: "From the server’s environment" };
const EXAMPLES = { ADE_LOCAL_BASE_URL: "http://127.0.0.1:11434/v1" };

/** The server's keys and addresses, for admins. */
export function credentialsFold(afterSave) {
  const rows = new Map();
  const list = h(
    "div",
    { class: "stack" },
    h("p", { class: "hint" }, "They serve every project. Keys are stored encrypted and never shown again."),
  );

  function show({ settings }) {
    for (const setting of settings) {
      if (!rows.has(setting.name)) {
        rows.set(setting.name, settingRow(setting, save));
        list.append(rows.get(setting.name).element);
      }
      rows.get(setting.name).show(setting);
    }
  }

  async function save(name, value) {
    const settings = await command("providers.saveSetting", { name, value });
    rows.get(name).forgetEdit();
    show(settings);
    await afterSave();
    return value === null ? "Removed." : "Saved.";
  }

  return {
    element: fold("Keys and addresses", list),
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
      outcome.element,
    ),
    forgetEdit: () => (edited = false),
    show(setting) {
      source.textContent = SOURCES[setting.source] ?? "";
      remove.hidden = setting.source !== "saved";
      input.placeholder = kind === "key" && setting.source ? "••••••••••••" : (EXAMPLES[name] ?? "");
      if (!edited) input.value = setting.value ?? "";
    },
  };
}
