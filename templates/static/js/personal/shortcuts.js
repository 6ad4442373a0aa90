import { KEYS, helpList } from "../chat/notes.js";
import { openModal } from "../core/widgets.js";
import { navigate } from "../cto/links.js";
import { NEW_CHAT_URL } from "./addresses.js";

const PAGE_KEYS = [
  ["Ctrl+Shift+O", "Start a new chat"],
  ["Ctrl+/", "Show this list"],
];

export function openShortcuts() {
  openModal("Keyboard shortcuts", () => helpList([...KEYS, ...PAGE_KEYS]));
}

export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.altKey || event.repeat) return;
    if (document.querySelector("dialog[open]")) return;
    if (event.key === "/") openShortcuts();
    else if (event.shiftKey && event.key.toLowerCase() === "o") navigate(NEW_CHAT_URL);
    else return;
    event.preventDefault();
  });
}
