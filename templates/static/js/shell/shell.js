import { boot } from "../core/boot.js";
import { fill, h } from "../core/dom.js";
import { counted, shortTime } from "../core/format.js";
import { icon } from "../core/icons.js";
import { silence } from "../core/requests.js";
import { forgetAll } from "../core/storage.js";
import { iconButton, initial } from "../core/widgets.js";
import { forgetCopies } from "../phone/forget.js";
import { reachesServer } from "../phone/reach.js";
import { unsent } from "../phone/unsent.js";

const NARROW = matchMedia("(max-width: 760px)");
const SEARCH_KEYS = /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘K" : "Ctrl K";

/** The frame around every page: the sidebar, which is a drawer on phones, and the header. */
export class Shell {
  #root;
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

  /** The sidebar holds the page's own `navigation`, and a link to the `otherPage`. */
  constructor(root, { navigation, otherPage, onSearch }) {
    this.#root = root;
    if (onSearch) this.#tools.before(searchButton(onSearch));
    const logo = h("img", { src: new URL("../../favicon.svg", import.meta.url), alt: "", width: 24, height: 24 });
    const sidebar = h(
      "nav",
      { class: "sidebar", "aria-label": "Main" },
      h("div", { class: "brand" }, logo, h("span", {}, "adeproj"), this.#close),
      navigation,
      account(otherPage),
    );
    // Before the link acts, since the page behind an open drawer can't take the focus.
    sidebar.addEventListener("click", ({ target }) => target.closest("a") && this.closeDrawer(), { capture: true });
    root.append(sidebar, h("div", { class: "scrim", onclick: () => this.#setDrawer(false) }), this.#main);
    this.#menu.setAttribute("aria-expanded", false);
    NARROW.addEventListener("change", () => this.#setDrawer(false));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.defaultPrevented || !this.#main.inert) return;
      if (document.querySelector("dialog[open]")) return;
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

  showProjectName(name) {
    this.#heading.querySelector(".project-name")?.replaceChildren(name);
  }

  setTools(...tools) {
    fill(this.#tools, tools);
  }

  /** Whether something in the closed drawer wants a look. */
  set flagged(flagged) {
    this.#menu.classList.toggle("flagged", flagged);
  }

  closeDrawer() {
    this.#setDrawer(false);
  }

  #setDrawer(open) {
    if (open === this.#main.inert) return;
    this.#root.classList.toggle("drawer-open", open);
    this.#main.inert = open;
    this.#menu.setAttribute("aria-expanded", open);
    (open ? this.#close : this.#menu).focus();
  }
}

export const label = (text) => h("span", { class: "label" }, text);

/** A link of the sidebar that `go()` follows within the page. */
export function navItem(props, go, ...content) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go();
  };
  return h("a", { class: "nav-item", onclick, ...props }, content);
}

export function attentionDot(since) {
  const title = `Waiting for an answer since ${shortTime(since)}`;
  return h("span", { class: "attention-dot", role: "img", title, "aria-label": title });
}

function searchButton(onclick) {
  const props = { type: "button", class: "search-button", onclick };
  const seen = { class: "wide-only", "aria-hidden": "true" };
  const words = [h("span", { class: "visually-hidden" }, "Search"), h("span", seen, "Search"), h("kbd", seen, SEARCH_KEYS)];
  return h("button", { ...props, "aria-keyshortcuts": "Control+K Meta+K" }, icon("search"), words);
}

/** The page lives on until the next one has loaded, and whatever it asked meanwhile would be refused. */
async function signOut(event) {
  event.preventDefault();
  if (!(await reachesServer("Signing out"))) return;
  const { length } = unsent.all;
  if (length && !confirm(`Signing out discards ${counted(length, "message")} that the server doesn’t have yet.`)) return;
  await silence();
  forgetAll();
  await forgetCopies();
  event.target.submit();
}

function serverLink(what, props, ...content) {
  return navItem(props, async () => (await reachesServer(what)) && location.assign(props.href), ...content);
}

function accountLink() {
  const { name } = boot.user;
  const props = { href: "/account", "aria-current": location.pathname === "/account" ? "page" : null };
  const what = h("span", { class: "visually-hidden" }, "Account of ");
  return serverLink("Your account", props, initial(name), what, label(name));
}

function account(otherPage) {
  return h(
    "div",
    { class: "account" },
    otherPage,
    serverLink("The admin", { href: "/admin/" }, icon("shield"), "Admin"),
    h(
      "form",
      { method: "post", action: "/sign-out", onsubmit: signOut },
      h("input", { type: "hidden", name: "csrfmiddlewaretoken", value: boot.csrfToken }),
      h("button", { class: "nav-item" }, icon("signOut"), "Sign out"),
    ),
    h("div", { class: "whoami" }, accountLink()),
  );
}
