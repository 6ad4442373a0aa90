import { command } from "../../core/api.js";
import { h } from "../../core/dom.js";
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
  async function action() {
    // Only what was changed here, so that another owner's change stays.
    const typed = Object.entries({ name: name.value.trim(), timeZone: zone.value });
    const changes = Object.fromEntries(typed.filter(([key, value]) => value !== project[key]));
    Object.assign(project, await command("projects.update", { id: project.id, ...changes }));
    [name.value, zone.value] = [project.name, project.timeZone];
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
  return block("Project", null, h("div", { class: "stack" }, form, folderForm(project), removal));
}
