// Pointing a project at its folder's new place.

import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { actionForm, callout, field } from "../core/widgets.js";

/**
 * The form with which an owner names the folder's new place.
 * @param {Api.Project} project It is updated in place.
 * @param {string} [kind] The button's style.
 * @returns {HTMLFormElement}
 */
export function folderForm(project, kind = "") {
  const props = { value: project.root, required: true, spellcheck: false, autocapitalize: "off" };
  const root = h("input", props);
  async function action() {
    Object.assign(project, await command("projects.move", { id: project.id, root: root.value.trim() }));
    root.value = project.root;
    dispatchEvent(new Event("project-changed"));
    return "The project and its lanes now use this folder.";
  }
  const limit = boot.user.isAdmin ? "" : " Only an admin can choose a copy or another clone.";
  const hint = `Once the folder has been moved on the server, give its new path. No file is moved here.${limit}`;
  return actionForm({ label: "Use this folder", action, kind }, field("Project folder", root, hint));
}

/**
 * A warning that is on show while the project's folder is missing.
 * @param {Api.Project} project
 * @param {AbortSignal} signal Ends its updates.
 * @returns {HTMLElement}
 */
export function missingFolderBanner(project, signal) {
  const banner = h("div", { class: "missing-folder" });
  /** @type {string | null} */
  let shownFor = null;
  function draw() {
    const missing = project.folderMissing ? project.root : null;
    if (missing === shownFor) return;
    shownFor = missing;
    banner.replaceChildren(...(missing ? [warning(project)] : []));
  }
  addEventListener("project-changed", draw, { signal });
  draw();
  return banner;
}

/**
 * @param {Api.Project} project
 * @returns {HTMLElement}
 */
function warning(project) {
  const wayOut =
    project.role === "owner" ? folderForm(project, "primary") : h("p", {}, "An owner can point the project at its new place.");
  const cause = h("p", {}, "There is no repository at ", h("code", {}, project.root), ". The thread and the memory are kept.");
  return callout("warning", h("strong", {}, "The project’s folder is missing"), cause, wayOut);
}
