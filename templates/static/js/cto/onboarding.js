import { h } from "../core/dom.js";
import { actionForm, button } from "../core/widgets.js";
import { identityFields } from "./identity-fields.js";

export function onboardingCard(seat, onDone, { banner, openSettings, signal }) {
  const fields = identityFields(seat.identity);
  const action = async () => {
    await seat.call("cto.updateIdentity", { patch: fields.changes() });
    await seat.call("cto.completeOnboardingStep", { stepId: "identity" });
    onDone();
  };
  const title = h("h2");
  const drawTitle = () => (title.textContent = `Meet the CTO of ${seat.project.name}`);
  addEventListener("project-changed", drawTitle, { signal });
  drawTitle();
  const manage =
    seat.isOwner &&
    h(
      "div",
      { class: "onboarding-manage" },
      button("Invite the team", () => openSettings("Team"), "small"),
      button("Project settings", () => openSettings("Setup"), "small"),
    );
  const card = h(
    "section",
    { class: "onboarding" },
    banner,
    h("header", {}, title, manage),
    h(
      "p",
      { class: "lead" },
      "One lasting thread for the whole team, which remembers what you decide. You can change all of this later.",
    ),
    actionForm({ label: "Start the thread", action }, fields.character, fields.name),
  );
  return h("div", { class: "centered" }, card);
}
