import { command } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { asArguments } from "../../core/field-errors.js";
import { shortTime } from "../../core/format.js";
import { ownTimeZone } from "../../core/time-zone.js";
import { actionForm, field } from "../../core/widgets.js";

const atTime = (weekdays) => (values) => {
  const [hour, minute] = values.time.split(":").map(Number);
  return { cron: `${minute} ${hour} * * ${weekdays}` };
};
/** Each names the `fields` that it shows, and makes the arguments from their values. */
const PRESETS = {
  delay: { label: "Once, after a delay", fields: ["minutes"], args: ({ minutes }) => ({ delaySeconds: minutes * 60 }) },
  daily: { label: "Daily", fields: ["time", "zone"], args: atTime("*") },
  weekdays: { label: "On weekdays", fields: ["time", "zone"], args: atTime("1-5") },
  cron: { label: "By a cron expression", fields: ["cron", "zone"], args: ({ cron }) => ({ cron: cron.trim() }) },
};

/** `create(args)` resolves to the new schedule. */
export function scheduleForm(create) {
  const prompt = h("textarea", { rows: 3, required: true, dir: "auto" });
  const options = Object.entries(PRESETS).map(([value, { label }]) => h("option", { value }, label));
  const preset = h("select", { onchange: showFields }, options);
  const controls = {
    minutes: h("input", { type: "number", min: 1, max: 366 * 24 * 60, value: 30, required: true }),
    time: h("input", { type: "time", value: "09:00", required: true }),
    cron: h("input", { class: "mono", placeholder: "30 9 * * 1-5", required: true, autocapitalize: "off" }),
    zone: h("select"),
  };
  asArguments({ prompt, delaySeconds: controls.minutes, cron: controls.cron, timeZone: controls.zone });
  const fields = {
    minutes: field("Minutes from now", controls.minutes),
    time: field("At", controls.time),
    cron: field("Cron expression", controls.cron, "Minute, hour, day, month, weekday"),
    zone: field("Time zone", controls.zone, "A change here also becomes your own time zone."),
  };
  let ownZone = "";

  function showFields() {
    for (const name of Object.keys(fields)) {
      fields[name].hidden = controls[name].disabled = !PRESETS[preset.value].fields.includes(name);
    }
  }

  function showZones(zone) {
    const zones = [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
    fill(
      controls.zone,
      zones.map((value) => h("option", { value }, value.replaceAll("_", " "))),
    );
    controls.zone.value = ownZone = zone;
  }

  async function action() {
    const values = Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value]));
    if (!controls.zone.disabled && values.zone !== ownZone) {
      ownZone = (await command("account.update", { timeZone: values.zone })).timeZone;
    }
    const when = PRESETS[preset.value].args(values);
    const { nextRunAt, status } = await create({ prompt: prompt.value.trim(), timeZone: ownZone || null, ...when });
    prompt.value = "";
    return status === "paused" ? "Scheduled, and paused with the others." : `Scheduled for ${shortTime(nextRunAt)}.`;
  }

  showFields();
  ownTimeZone().then(showZones, () => showZones(Intl.DateTimeFormat().resolvedOptions().timeZone));
  return actionForm(
    { label: "Schedule", action },
    field("Message to send", prompt, "It is sent in your name, whether or not this page is open."),
    h("div", { class: "field-row" }, field("When", preset), fields.minutes, fields.time, fields.cron),
    fields.zone,
  );
}
