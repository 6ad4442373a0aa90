import { Socket } from "../chat/socket.js";
import { command, refusals } from "../core/api.js";
import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { keep, recall } from "../core/storage.js";
import { Outcome, button, pane } from "../core/widgets.js";
import { LinearPage } from "../linear/page.js";
import { OrchestrationPage } from "../orchestration/page.js";
import { OrchestrationStatus } from "../orchestration/status.js";
import { Palette } from "../search/palette.js";
import { projectSearch } from "../search/projects.js";
import { addProjectForm, openAddProject } from "../shell/add-project.js";
import { ProjectList } from "../shell/project-list.js";
import { Shell } from "../shell/shell.js";
import { Waiting } from "../shell/waiting.js";
import { Board } from "../work/board.js";
import { WorkPage } from "../work/page.js";
import { currentView, destination, linearUrl, navigate, orchestrationUrl, projectUrl, workUrl } from "./links.js";
import { CtoPage } from "./page.js";

const VIEWS = {
  thread: { Page: CtoPage, url: projectUrl },
  work: { Page: WorkPage, url: workUrl, title: "Work" },
  orchestration: { Page: OrchestrationPage, url: orchestrationUrl, title: "Orchestration" },
  linear: { Page: LinearPage, url: linearUrl, title: "Linear" },
};

const socket = new Socket();
const palette = new Palette(projectSearch((id) => projects.find((project) => project.id === id)?.role === "owner"));
const projectList = new ProjectList({
  onChoose: choose,
  onOpen: navigate,
  onAdd() {
    shell.closeDrawer();
    openAddProject(adopt);
  },
});
const shell = new Shell(document.getElementById("app"), {
  navigation: projectList.elements,
  otherPage: h("a", { class: "nav-item", href: "/chats" }, icon("chat"), "Chats"),
  onSearch: () => palette.open(),
});
const waiting = new Waiting(socket);
let projects = [];
let page = null;
let board = null;
let orchestration = null;
let started = false;

function choose(id) {
  if (id === page?.project.id && currentView() === "thread") return;
  history.pushState(null, "", projectUrl(id));
  route();
}

function adopt(project) {
  projects = [...projects.filter(({ id }) => id !== project.id), project];
  choose(project.id);
}

const pageKind = () => VIEWS[currentView()].Page;

function route() {
  const asked = new URLSearchParams(location.search).get("project");
  const find = (id) => projects.find((project) => project.id === id);
  const project = asked ? find(asked) : (find(recall("project")) ?? projects[0]);
  page?.close();
  if (board?.project !== project) {
    board?.close();
    board = project && new Board(project, socket);
    board?.addEventListener("change", showAttention);
    orchestration?.close();
    orchestration = project && new OrchestrationStatus(project, socket);
    orchestration?.addEventListener("change", showAttention);
  }
  page = project ? new (pageKind())({ project, board, orchestration, shell, socket, onRefused: checkAccess }) : null;
  if (project) {
    keep("project", project.id);
    if (!asked) history.replaceState(null, "", VIEWS[currentView()].url(project.id));
    page.goTo(destination());
  } else {
    shell.setHeading(h("h1", {}, "adeproj"));
    shell.setTools();
    shell.show(projects.length ? unknownProject() : noProjects());
  }
  showAttention();
}

/** Within the view that is on show, the page stays and moves. */
async function followAddress() {
  const asked = new URLSearchParams(location.search).get("project");
  if (asked === page?.project.id && page instanceof pageKind()) return page.goTo(destination());
  if (!projects.some(({ id }) => id === asked)) await checkAccess(); // a search also finds a project just joined
  route();
}

function showAttention() {
  const alerts = orchestration?.value?.enabled ? orchestration.alerts.length : null;
  projectList.show(projects, page?.project.id, waiting.since, { work: board?.waiting.length ?? 0, alerts });
  shell.flagged = [...waiting.since.keys()].some((id) => id !== page?.project.id || currentView() !== "thread");
  page?.setWaitingSince?.(waiting.since.get(page.project.id));
  const names = [page && VIEWS[currentView()].title, page?.project.name, "adeproj"];
  waiting.title = names.filter(Boolean).join(" · ");
}

function unknownProject() {
  const open = button(`Open ${projects[0].name}`, () => choose(projects[0].id), "primary");
  return pane("folder", "This project isn’t one of yours", h("p", {}, "Ask one of its owners for an invitation."), open);
}

function removedFrom({ name }) {
  const open = projects.length > 0 && button(`Open ${projects[0].name}`, () => choose(projects[0].id), "primary");
  return pane(
    "folder",
    `You are no longer a member of ${name}`,
    h("p", {}, "Unless the project was removed, one of its owners can invite you again."),
    open,
  );
}

async function checkAccess() {
  const known = projects;
  const latest = await command("projects.list").catch(() => null);
  const memberships = (list) =>
    list
      .map(({ id, role }) => `${id} ${role}`)
      .sort()
      .join();
  if (!latest || !started || projects !== known) return;
  for (const project of known) {
    const { name, timeZone, root, folderMissing } = latest.projects.find(({ id }) => id === project.id) ?? project;
    Object.assign(project, { name, timeZone, root, folderMissing });
  }
  dispatchEvent(new Event("project-changed"));
  if (memberships(latest.projects) === memberships(known)) return;
  // An open page holds its project, so that one stays and gets later changes.
  projects = latest.projects.map((now) => known.find(({ id, role }) => id === now.id && role === now.role) ?? now);
  const shown = page?.project;
  const role = projects.find(({ id }) => id === shown?.id)?.role;
  if (shown && role === shown.role) return showAttention();
  route();
  if (shown && !role) shell.show(removedFrom(shown));
}

function noProjects() {
  const chat = h("p", {}, h("a", { href: "/chats" }, "Start a chat"), " of your own, which needs no project.");
  if (!boot.user.isAdmin) return pane("folder", "No projects yet", h("p", {}, "Ask a project’s owner for an invitation."), chat);
  const pitch = h("p", {}, "Each project gets a CTO: one lasting thread for the whole team, with a memory.");
  return pane("folder", "Add your first project", pitch, addProjectForm(adopt), chat);
}

async function start() {
  try {
    ({ projects } = await command("projects.list"));
    started = true;
    route();
  } catch (error) {
    shell.show(
      pane("alert", "Your projects didn’t load", h("p", {}, error.message), button("Try again", start, "primary")),
    );
  }
}

socket.on("down", () => (shell.connected = false));
socket.on("hello_ok", () => {
  shell.connected = true;
  Outcome.forgetUnreachable();
  if (started) checkAccess();
});
socket.on("access_changed", checkAccess);
for (const code of ["not_found", "forbidden_command"]) refusals.addEventListener(code, checkAccess);
waiting.addEventListener("change", showAttention);
socket.on("cto_changed", () => palette.refresh());
addEventListener("project-changed", showAttention);
addEventListener("project-changed", () => page && shell.showProjectName(page.project.name));
addEventListener("popstate", followAddress);
socket.connect();
start();
