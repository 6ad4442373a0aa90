import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { icon } from "../core/icons.js";
import { radioGroup } from "../core/radio-group.js";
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

const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

export function ctoAvatar(personality) {
  const look = LOOKS[personality] ?? LOOKS.custom;
  const element = h("span", { class: "avatar cto" }, icon(look.icon));
  element.style.setProperty("--hue", look.hue);
  return element;
}

/** Personality, work style and name, as the onboarding card and the settings both edit them. */
export function identityFields(identity) {
  const tile = ({ id, label, description }) => [
    id,
    [ctoAvatar(id), h("strong", {}, label), h("span", { class: "hint" }, description)],
  ];
  const personality = radioGroup("Personality", "tiles", boot.personalities.map(tile));
  const constraints = h("textarea", { rows: 3, dir: "auto", placeholder: "Never deploy on a Friday." });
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
  asArguments({ name, customPersonality: custom, constraints });
  const showCustom = () => (customField.hidden = personality.read() !== "custom");
  personality.element.onchange = showCustom;
  const group = (title, ...content) =>
    h("div", { class: "field" }, h("span", { class: "field-title" }, title), content);
  const inputs = [
    {
      key: "name",
      read: () => name.value.trim() || DEFAULT_NAME,
      write: (value) => (name.value = value === DEFAULT_NAME ? "" : value),
    },
    { key: "personality", ...personality },
    { key: "customPersonality", read: () => custom.value, write: (value) => (custom.value = value) },
    {
      key: "constraints",
      read: () => constraints.value.split("\n").map((line) => line.trim()).filter(Boolean),
      write: (lines) => (constraints.value = lines.join("\n")),
    },
    ...rows.map(({ key, group: radios }) => ({ key, within: "communicationStyle", ...radios })),
  ];
  const stored = new Map();
  const begunFrom = new Map();
  const isEdited = (input) => stored.has(input) && differ(input.read(), stored.get(input));

  /** Shows the latest identity in every field that this person has left alone. */
  function follow(latest) {
    for (const input of inputs) {
      const [value, edited] = [(latest[input.within] ?? latest)[input.key], isEdited(input)];
      if (!edited && differ(input.read(), value)) input.write(value);
      stored.set(input, edited ? value : input.read());
      if (!isEdited(input)) begunFrom.set(input, value);
    }
    showCustom();
  }

  /** A patch of the edited fields alone, so that a save does not undo what someone else changed meanwhile. */
  function changes() {
    const patch = {};
    for (const { key, within, read } of inputs.filter(isEdited))
      (within ? (patch[within] ??= {}) : patch)[key] = read();
    return patch;
  }

  /** What each edited field held when this person began to change it. */
  function base() {
    const values = {};
    for (const input of inputs.filter(isEdited))
      (input.within ? (values[input.within] ??= {}) : values)[input.key] = begunFrom.get(input);
    return values;
  }

  /** Takes the latest identity as the base of the edits. With `discard`, they are dropped. */
  function rebase(latest, { discard = false } = {}) {
    if (discard) stored.clear();
    for (const input of inputs) begunFrom.set(input, (latest[input.within] ?? latest)[input.key]);
    follow(latest);
  }

  follow(identity);
  return {
    follow,
    changes,
    base,
    rebase,
    name: field("Name", name, "Optional. It is how the CTO signs its answers."),
    constraints: field("Constraints", constraints, "Rules for the CTO, one on each line. They are in each of its prompts."),
    character: [
      group("Personality", personality.element),
      customField,
      group(
        "Work style",
        rows.map((row) => h("div", { class: "style-row" }, h("span", {}, row.label), row.group.element)),
      ),
    ],
  };
}
