import { command } from "../core/api.js";
import { h } from "../core/dom.js";
import { actionForm, field, iconButton } from "../core/widgets.js";

export function addProjectForm(onAdded) {
  const root = h("input", { required: true, placeholder: "/srv/code/shop", spellcheck: false, autocapitalize: "off" });
  const action = async () => onAdded(await command("projects.add", { root: root.value.trim() }));
  const hint = "The absolute path of a git repository on the server.";
  return actionForm({ label: "Add project", action }, field("Repository path", root, hint));
}

export function openAddProject(onAdded) {
  const dialog = h("dialog", { class: "modal", "aria-label": "Add a project", onclose: () => dialog.remove() });
  dialog.append(
    h(
      "header",
      {},
      h("h2", {}, "Add a project"),
      iconButton("close", "Close", () => dialog.close()),
    ),
    addProjectForm((project) => {
      dialog.close();
      return onAdded(project);
    }),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input").focus();
}
