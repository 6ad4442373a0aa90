import { h } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { Shell } from "../shell/shell.js";
import { devicesSection } from "./devices.js";
import { notificationsSection } from "./notifications.js";
import { passwordSection } from "./password.js";
import { telegramSection } from "./telegram.js";

/** By title, what makes the content of each part. */
const SECTIONS = {
  Devices: devicesSection,
  Notifications: notificationsSection,
  Telegram: telegramSection,
  Password: passwordSection,
};

const shell = new Shell(document.getElementById("app"), {
  navigation: h("div", { class: "sidebar-gap" }),
  otherPage: [
    h("a", { class: "nav-item", href: "/cto" }, icon("folder"), "Projects"),
    h("a", { class: "nav-item", href: "/chats" }, icon("chat"), "Chats"),
  ],
});
const section = ([title, content]) =>
  h("section", { class: "settings-block", "aria-label": title }, h("h2", {}, title), content());

document.title = "Account · adeproj";
shell.setHeading(h("h1", {}, "Account"));
shell.show(h("div", { class: "account-page" }, h("div", { class: "stack" }, Object.entries(SECTIONS).map(section))));
