import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { withCode } from "../core/format.js";
import { Outcome, actionForm, button, field } from "../core/widgets.js";

const UNCORRECTED = { spellcheck: false, autocapitalize: "none", autocomplete: "off" };

/** One of the settings that are lists, with an entry on each line. */
export function listForm(seat, name, { label, hint, save }) {
  const input = h("textarea", { class: "mono", rows: 3, ...UNCORRECTED });
  let stored = "";
  const action = async () => {
    const entries = input.value.split("\n").filter((line) => line.trim());
    input.value = stored = (await seat.call("walls.updateSettings", { [name]: entries }))[name].join("\n");
    return "Saved.";
  };
  return {
    element: actionForm({ label: save, action, disabled: !seat.isOwner, kind: "" }, field(label, input, withCode(hint))),
    refresh() {
      const untouched = input.value === stored;
      stored = seat.walls[name].join("\n");
      if (untouched) input.value = stored;
    },
  };
}

export function webhookForm(seat) {
  const url = h("input", { type: "url", required: true, placeholder: "https://", ...UNCORRECTED });
  const label = h("input", { required: true, maxLength: 80, placeholder: "#announcements" });
  asArguments({ url, label });
  const save = async (args) => {
    await seat.call("walls.setWebhook", args);
    url.value = label.value = "";
    await seat.refresh();
  };
  const [status, outcome] = [h("p", { class: "hint" }), new Outcome()];
  const remove = button("Remove webhook", () => outcome.of(() => save({ url: null })), "small");
  const form = actionForm(
    { label: "Save webhook", action: () => save({ url: url.value, label: label.value }).then(() => "Saved."), kind: "" },
    field("Webhook address", url, "Slack’s, or one that works like it. It is stored encrypted, and never shown again."),
    field("Channel name", label),
  );
  return {
    element: h("div", { class: "stack tight" }, h("div", { class: "spread" }, status, remove, outcome.element), seat.isOwner && form),
    refresh() {
      const { address, problem } = seat.walls.webhook;
      status.textContent = problem ?? (address ? `An approved message is posted to ${address}.` : "No webhook is set.");
      remove.hidden = !seat.isOwner || !(address || problem);
    },
  };
}
