import { Socket } from "../chat/socket.js";
import { fill, h, setText } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { ownTimeZone } from "../core/time-zone.js";
import { Outcome, button, iconButton, loading, pane } from "../core/widgets.js";
import { navigate } from "../cto/links.js";
import { Palette } from "../search/palette.js";
import { Shell, attentionDot, label } from "../shell/shell.js";
import { Waiting } from "../shell/waiting.js";
import { NEW_CHAT_URL, addressedChat, chatUrl } from "./addresses.js";
import { Catalog } from "./catalog.js";
import { ChatList } from "./chat-list.js";
import { Conversation } from "./conversation.js";
import { Hero } from "./hero.js";
import { openModelSetup } from "./model-setup.js";
import { markOf } from "./rail-row.js";
import { Rail } from "./rail.js";
import { chatSearch } from "./search.js";
import { listenForShortcuts, openShortcuts } from "./shortcuts.js";

const socket = new Socket();
const chats = new ChatList();
const catalog = new Catalog();
const palette = new Palette(chatSearch);
const rail = new Rail(chats, (query) => {
  shell.closeDrawer();
  palette.open(query);
});
const projectsLink = h("a", { class: "nav-item", href: "/cto" });
const modelsButton = h("button", { class: "nav-item", onclick: () => openModelSetup(catalog) }, icon("sliders"), "Models");
const shell = new Shell(document.getElementById("app"), {
  navigation: rail.elements,
  otherPage: [projectsLink, modelsButton],
  onSearch: () => palette.open(),
});
const shortcutsButton = iconButton("keyboard", "Keyboard shortcuts", openShortcuts, "wide-only");
const heading = h("h1", { dir: "auto" });
const waiting = new Waiting(socket);
let page = null;

async function route() {
  const sessionId = addressedChat();
  if (page?.sessionId === sessionId) return page.arrive();
  if (!sessionId) return showPage(() => new Hero({ chats, catalog, onStarted }));
  if (!chats.find(sessionId)) {
    showPane(loading("Opening the chat"));
    await chats.refresh();
    if (addressedChat() !== sessionId || page) return;
  }
  if (!chats.find(sessionId)) return showPane(chats.error ? failurePane(chats.error) : unknownChat());
  showPage(() => new Conversation({ sessionId, chats, catalog, socket, onRefused: () => showPane(unknownChat()) }));
}

function onStarted(sessionId, { withTerminal }) {
  navigate(chatUrl(sessionId));
  if (withTerminal) page?.toggleTerminal();
}

function showPage(make) {
  page?.close();
  page = make();
  shell.setTools(shortcutsButton, page.tools);
  shell.show(page.element);
  drawFrame();
  page.arrive();
}

function showPane(content) {
  page?.close();
  page = null;
  shell.setTools(shortcutsButton);
  shell.show(content);
  drawFrame();
}

function drawFrame() {
  const sessionId = addressedChat();
  const title = sessionId ? (chats.find(sessionId)?.title ?? "Chats") : "New chat";
  const calling = (chats.value ?? []).filter(
    (chat) => !chat.archivedAt && ["waiting", "unread"].includes(markOf(chat, sessionId)),
  );
  const [since] = waiting.since.values();
  rail.show(sessionId);
  fill(projectsLink, icon("folder"), label("Projects"), since && attentionDot(since));
  setText(heading, title);
  shell.flagged = Boolean(since) || calling.some((chat) => chat.sessionId !== sessionId);
  waiting.title = `${calling.some((chat) => markOf(chat, sessionId) === "unread") ? "● " : ""}${title} · adeproj`;
}

function unknownChat() {
  const start = button("Start a new chat", () => navigate(NEW_CHAT_URL), "primary");
  return pane("chat", "There is no such chat", h("p", {}, "It was deleted, or it isn’t one of yours."), start);
}

function failurePane(error) {
  return pane("alert", "The chat didn’t load", h("p", {}, error.message), button("Try again", route, "primary"));
}

chats.addEventListener("change", () => {
  if (page?.sessionId && !chats.find(page.sessionId)) showPane(unknownChat());
  else drawFrame();
});
socket.on("personal_chats_changed", () => chats.refresh());
socket.on("down", () => (shell.connected = false));
socket.on("hello_ok", () => {
  shell.connected = true;
  Outcome.forgetUnreachable();
  chats.refresh();
  if (catalog.error) catalog.refresh();
});
waiting.addEventListener("change", drawFrame);
document.addEventListener("visibilitychange", drawFrame);
addEventListener("popstate", route);
listenForShortcuts();
shell.setHeading(heading);
socket.connect();
chats.refresh();
catalog.refresh();
ownTimeZone().catch(() => {}); // the model is told today's date in it, and the next visit tries again
route();
