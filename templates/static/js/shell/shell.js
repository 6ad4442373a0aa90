import { boot } from "../core/boot.js";
import { fill, h } from "../core/dom.js";
import { shortTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { silence } from "../core/requests.js";
import { iconButton, initial } from "../core/widgets.js";

const NARROW = matchMedia("(max-width: 760px)");
const SEARCH_KEYS = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘K" : "Ctrl K";

export const projectUrl = (id) => `/cto?project=${id}`;

export const workUrl = (id, place = {}) => `/work?${new URLSearchParams({ project: id, ...place })}`;

export const isWorkAddress = () => location.pathname === "/work";

/** The frame around every page: the sidebar, which is a drawer on phones, and the header. */
export class Shell {
  #root;
  #onChoose;
  #onOpen;
  #drawn;
  #projects = h("ul", { class: "projects" });
  #heading = h("div", { class: "heading" });
  #tools = h("div", { class: "tools" });
  #link = h("p", { class: "link-state", role: "status" });
  #menu = iconButton("menu", "Open menu", () => this.#setDrawer(true), "menu-button");
  #close = iconButton("close", "Close menu", () => this.#setDrawer(false), "menu-button");
  #content = h("div", { class: "content" });
  #main = h(
    "main",
    {},
    h("header", { class: "topbar" }, this.#menu, this.#heading, this.#link, this.#tools),
    this.#content,
  );

  constructor(root, { onChoose, onOpen, onAdd, onSearch }) {
    this.#root = root;
    this.#onChoose = onChoose;
    this.#onOpen = onOpen;
    const add = () => {
      this.#setDrawer(false);
      onAdd();
    };
    this.#tools.before(searchButton(onSearch));
    const logo = h("img", { src: new URL("../../favicon.svg", import.meta.url), alt: "", width: 24, height: 24 });
    const sidebar = h(
      "nav",
      { class: "sidebar", "aria-label": "Main" },
      h("div", { class: "brand" }, logo, h("span", {}, "adeproj"), this.#close),
      h("div", { class: "sidebar-title" }, "Projects", boot.user.isAdmin && iconButton("plus", "Add a project", add)),
      this.#projects,
      account(),
    );
    root.append(sidebar, h("div", { class: "scrim", onclick: () => this.#setDrawer(false) }), this.#main);
    this.#menu.setAttribute("aria-expanded", false);
    NARROW.addEventListener("change", () => this.#setDrawer(false));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.#main.inert) return;
      event.preventDefault();
      this.#setDrawer(false);
    });
  }

  set connected(connected) {
    fill(this.#link, !connected && [icon("spinner"), "Reconnecting…"]);
  }

  show(content) {
    fill(this.#content, content);
  }

  setHeading(...heading) {
    fill(this.#heading, heading);
  }

  setTools(...tools) {
    fill(this.#tools, tools);
  }

  /** `waiting` maps a project's id to the time since which its CTO has waited for a person. */
  showProjects(projects, currentId, waiting, workWaiting) {
    const state = JSON.stringify([projects, currentId, [...waiting], workWaiting, isWorkAddress()]);
    if (state === this.#drawn) return;
    this.#drawn = state;
    const row = ({ id, name, root }) => {
      const props = { href: projectUrl(id), title: root, "aria-current": id === currentId ? "true" : null };
      const dot = waiting.has(id) && attentionDot(waiting.get(id));
      const item = this.#item(props, () => this.#onChoose(id), initial(name), label(name), dot);
      return h("li", {}, item, id === currentId && this.#views(id, workWaiting));
    };
    const keyOf = (link) => `${link.href} ${link.title}`;
    const focused = this.#projects.contains(document.activeElement) && keyOf(document.activeElement);
    fill(this.#projects, projects.map(row));
    [...this.#projects.querySelectorAll("a")].find((link) => keyOf(link) === focused)?.focus();
    this.#menu.classList.toggle(
      "flagged",
      [...waiting.keys()].some((id) => id !== currentId || isWorkAddress()),
    );
  }

  #views(id, workWaiting) {
    const view = (href, isCurrent, ...content) =>
      this.#item({ href, "aria-current": isCurrent ? "page" : null }, () => this.#onOpen(href), content);
    const words = h("span", { class: "visually-hidden" }, " waiting for a person");
    const count = workWaiting > 0 && h("span", { class: "tag caution" }, workWaiting, words);
    return h(
      "div",
      { class: "views" },
      view(projectUrl(id), !isWorkAddress(), icon("chat"), label("Thread")),
      view(workUrl(id), isWorkAddress(), icon("branch"), label("Work"), count),
    );
  }

  #item(props, go, ...content) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.#setDrawer(false);
      go();
    };
    return h("a", { class: "nav-item", onclick, ...props }, content);
  }

  #setDrawer(open) {
    if (open === this.#main.inert) return;
    this.#root.classList.toggle("drawer-open", open);
    this.#main.inert = open;
    this.#menu.setAttribute("aria-expanded", open);
    (open ? this.#close : this.#menu).focus();
  }
}

const label = (text) => h("span", { class: "label" }, text);

export function attentionDot(since) {
  const title = `Waiting for an answer since ${shortTime(since)}`;
  return h("span", { class: "attention-dot", role: "img", title, "aria-label": title });
}

function searchButton(onclick) {
  const props = { type: "button", class: "search-button", "aria-label": "Search", onclick };
  const words = [h("span", { class: "wide-only" }, "Search"), h("kbd", { class: "wide-only" }, SEARCH_KEYS)];
  return h("button", { ...props, "aria-keyshortcuts": "Control+K Meta+K" }, icon("search"), words);
}

/** The page lives on until the next one has loaded, and whatever it asked meanwhile would be refused. */
async function signOut(event) {
  event.preventDefault();
  await silence();
  event.target.submit();
}

function account() {
  return h(
    "div",
    { class: "account" },
    h("a", { class: "nav-item", href: "/admin/" }, icon("shield"), "Admin"),
    h(
      "form",
      { method: "post", action: "/sign-out", onsubmit: signOut },
      h("input", { type: "hidden", name: "csrfmiddlewaretoken", value: boot.csrfToken }),
      h("button", { class: "nav-item" }, icon("signOut"), "Sign out"),
    ),
    h("p", { class: "whoami" }, initial(boot.user.name), label(boot.user.name)),
  );
}
