import { h } from "../core/dom.js";
import { actionForm } from "../core/widgets.js";
import { identityFields } from "./identity-fields.js";

export function onboardingCard(seat, onDone) {
  const fields = identityFields(seat.identity);
  const action = async () => {
    await seat.call("cto.updateIdentity", { patch: fields.changes() });
    await seat.call("cto.completeOnboardingStep", { stepId: "identity" });
    onDone();
  };
  const card = h(
    "section",
    { class: "onboarding" },
    h("h2", {}, `Meet the CTO of ${seat.project.name}`),
    h(
      "p",
      { class: "lead" },
      "One lasting thread for the whole team, which remembers what you decide. You can change all of this later.",
    ),
    actionForm({ label: "Start the thread", action }, fields.character, fields.name),
  );
  return h("div", { class: "centered" }, card);
}
