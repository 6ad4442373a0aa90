import { command } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { asArguments } from "../../core/field-errors.js";
import { actionForm, block, button, confirmed, field } from "../../core/widgets.js";
import { folderForm } from "../project-folder.js";

const REMOVAL =
  "It leaves everyone’s sidebar, and its running turns stop. The repository, the thread and the memory are kept: " +
  "an admin can add the folder again, and invite the team back.";

/** For its owners. */
export function projectBlock(project) {
  const name = h("input", { value: project.name, required: true, pattern: ".*\\S.*", maxLength: 255, dir: "auto" });
  const zones = new Set([project.timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  const options = [...zones].map((value) => h("option", { value }, value.replaceAll("_", " ")));
  const zone = h("select", {}, options);
  const controls = asArguments({ name, timeZone: zone });
  const shown = { name: project.name, timeZone: project.timeZone };
  /** Shows another owner's change in a field that this one has left alone. */
  function refresh() {
    if (!zones.has(project.timeZone)) zone.add(new Option(project.timeZone));
    zones.add(project.timeZone);
    for (const [key, control] of Object.entries(controls)) {
      if (control.value === shown[key]) control.value = shown[key] = project[key];
    }
  }
  async function action() {
    // Only what was changed here, so that another owner's change stays.
    const typed = Object.entries({ name: name.value.trim(), timeZone: zone.value });
    const changes = Object.fromEntries(typed.filter(([key, value]) => value !== shown[key]));
    Object.assign(project, await command("projects.update", { id: project.id, ...changes }));
    [name.value, zone.value] = [project.name, project.timeZone];
    Object.assign(shown, { name: project.name, timeZone: project.timeZone });
    dispatchEvent(new Event("project-changed"));
    return "Saved.";
  }
  const remove = () =>
    confirmed({ title: `Remove ${project.name}?`, consequence: REMOVAL, label: "Remove" }, () =>
      command("projects.remove", { id: project.id }),
    );
  const form = actionForm(
    { label: "Save project", action, kind: "" },
    field("Project name", name),
    field("Project time zone", zone, "It decides when the daily log starts a new day."),
  );
  const removal = h("div", { class: "actions" }, button("Remove project", remove));
  return { element: block("Project", null, h("div", { class: "stack" }, form, folderForm(project), removal)), refresh };
}
