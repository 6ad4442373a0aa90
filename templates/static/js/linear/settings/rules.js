import { h } from "../../core/dom.js";
import { Outcome, block, hint } from "../../core/widgets.js";

const RULES = {
  standingYes: ["Standing yes", "The CTO changes states, assignees and labels without asking. A comment always needs a yes."],
  liveStatus: [
    "Live status",
    "Work on an issue moves it to a started state, adds the branch and the pull request, and completes it on landing.",
  ],
};

/** Each is saved as it is switched. */
export function rulesBlock(context) {
  const switches = Object.keys(RULES).map((name) => ruleSwitch(context, name));
  return {
    element: block("Without asking", null, switches.map((each) => each.element)),
    show: () => switches.forEach((each) => each.show()),
  };
}

function ruleSwitch({ seat, settings }, name) {
  const [label, explanation] = RULES[name];
  const [input, outcome] = [h("input", { type: "checkbox", disabled: !seat.isOwner }), new Outcome()];
  let saving = false;

  function show() {
    if (!saving) input.checked = settings.value[name];
  }

  async function save() {
    saving = true;
    try {
      await seat.call("cto.updateLinearSettings", { [name]: input.checked });
      await settings.refresh();
      return "Saved.";
    } finally {
      saving = false;
      show();
    }
  }

  input.addEventListener("click", (event) => (saving ? event.preventDefault() : outcome.of(save)));
  const row = h("div", { class: "actions" }, h("label", { class: "check" }, input, label), outcome.element);
  return { element: h("div", {}, row, hint(explanation)), show };
}
