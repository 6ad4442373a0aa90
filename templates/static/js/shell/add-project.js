import { command } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { actionForm, callout, field, openModal } from "../core/widgets.js";

export function addProjectForm(onAdded) {
  const root = h("input", { required: true, placeholder: "/srv/code/shop", spellcheck: false, autocapitalize: "off" });
  const warning = h("div", { role: "status" });
  let warnedOf = null;
  async function action() {
    const args = { root: root.value.trim() };
    const { notice } = await command("projects.previewAdd", args);
    if (!notice || notice === warnedOf) return onAdded(await command("projects.add", args));
    warnedOf = notice;
    fill(warning, callout("warning", h("p", {}, notice), h("p", {}, "Press Add project again to go ahead.")));
  }
  root.addEventListener("input", () => {
    warnedOf = null;
    fill(warning);
  });
  const hint = "The path of a git repository on the server, from / or ~/.";
  return actionForm({ label: "Add project", action }, field("Repository path", root, hint), warning);
}

export function openAddProject(onAdded) {
  openModal("Add a project", (close) =>
    addProjectForm((project) => {
      close();
      return onAdded(project);
    }),
  );
}
