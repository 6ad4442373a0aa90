import { boot } from "../core/boot.js";
import { h, uniqueId } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { field } from "../core/widgets.js";

const DEFAULT_NAME = "CTO";
const LOOKS = {
  strategic: { icon: "compass", hue: 275 },
  professional: { icon: "briefcase", hue: 240 },
  hands_on: { icon: "code", hue: 160 },
  casual: { icon: "smile", hue: 60 },
  minimal: { icon: "minus", hue: 200 },
  custom: { icon: "pencil", hue: 340 },
};
const WORK_STYLE = [
  { key: "verbosity", label: "Answers", options: { concise: "Concise", adaptive: "Adaptive", detailed: "Detailed" } },
  {
    key: "proactivity",
    label: "Initiative",
    options: { reactive: "Reactive", balanced: "Balanced", proactive: "Proactive" },
  },
  { key: "escalationThreshold", label: "Checks in", options: { low: "Often", medium: "Sometimes", high: "Rarely" } },
];

export function ctoAvatar(personality) {
  const look = LOOKS[personality] ?? LOOKS.custom;
  const element = h("span", { class: "avatar cto" }, icon(look.icon));
  element.style.setProperty("--hue", look.hue);
  return element;
}

/** Native radio buttons under any look, so that the keyboard and screen readers work as usual. */
function radioGroup(label, kind, options) {
  const name = uniqueId();
  const inputs = options.map(([value]) => h("input", { type: "radio", name, value }));
  const labels = options.map(([, content], index) => h("label", {}, inputs[index], content));
  return {
    element: h("div", { class: kind, role: "radiogroup", "aria-label": label }, labels),
    read: () => inputs.find((input) => input.checked).value,
    write: (value) => inputs.forEach((input) => (input.checked = input.value === value)),
  };
}

/** Personality, work style and name, as the onboarding card and the settings both edit them. */
export function identityFields() {
  const tile = ({ id, label, description }) => [
    id,
    [ctoAvatar(id), h("strong", {}, label), h("span", { class: "hint" }, description)],
  ];
  const personality = radioGroup("Personality", "tiles", boot.personalities.map(tile));
  const custom = h("textarea", {
    rows: 3,
    maxLength: 8000,
    placeholder: "Blunt about risk, and fond of boring technology.",
  });
  const customField = field("Describe the personality", custom);
  const rows = WORK_STYLE.map((row) => ({
    ...row,
    group: radioGroup(row.label, "segmented", Object.entries(row.options)),
  }));
  const name = h("input", { maxLength: 60, placeholder: DEFAULT_NAME, autocomplete: "off" });
  const showCustom = () => (customField.hidden = personality.read() !== "custom");
  personality.element.onchange = showCustom;
  const group = (title, ...content) =>
    h("div", { class: "field" }, h("span", { class: "field-title" }, title), content);

  return {
    name: field("Name", name, "Optional. It is how the CTO signs its answers."),
    character: [
      group("Personality", personality.element),
      customField,
      group(
        "Work style",
        rows.map((row) => h("div", { class: "style-row" }, h("span", {}, row.label), row.group.element)),
      ),
    ],
    read: () => ({
      name: name.value.trim() || DEFAULT_NAME,
      personality: personality.read(),
      customPersonality: custom.value,
      communicationStyle: Object.fromEntries(rows.map((row) => [row.key, row.group.read()])),
    }),
    write(identity) {
      name.value = identity.name === DEFAULT_NAME ? "" : identity.name;
      personality.write(identity.personality);
      custom.value = identity.customPersonality;
      for (const row of rows) row.group.write(identity.communicationStyle[row.key]);
      showCustom();
    },
  };
}
