// What can be done to a chat as a whole.

import { command } from "../core/api.js";
import { h } from "../core/dom.js";
import { openMenu } from "../core/menu.js";
import { keep } from "../core/storage.js";
import { actionForm, callout, field, iconButton, openModal } from "../core/widgets.js";
import { navigate } from "../cto/links.js";
import { NEW_CHAT_URL, addressedChat, draftKey } from "./addresses.js";

export function chatMenuButton(chats, sessionId) {
  const control = iconButton("more", "Chat options", () => openMenu(control, itemsFor(chats, chats.find(sessionId))));
  control.ariaHasPopup = "menu";
  return control;
}

function itemsFor(chats, chat) {
  const { sessionId, pinned, archivedAt } = chat;
  const item = (icon, label, action) => {
    const run = () => action().catch((error) => openModal(`${label} didn’t work`, () => callout("danger", error.message)));
    return { icon, label, run };
  };
  const pin = item("pin", pinned ? "Unpin" : "Pin", () => chats.change("updateSession", sessionId, { pinned: !pinned }));
  return [
    ...(archivedAt ? [] : [pin]),
    { icon: "pencil", label: "Rename", run: () => openRename(chats, chat) },
    item("import", "Export", () => download(sessionId)),
    item("archive", archivedAt ? "Unarchive" : "Archive", () => chats.change(archivedAt ? "unarchive" : "archive", sessionId)),
    { icon: "trash", label: "Delete", kind: "danger", run: () => openDelete(chats, chat) },
  ];
}

function openRename(chats, { sessionId, title }) {
  const input = h("input", { value: title, required: true, pattern: ".*\\S.*", maxLength: 200, dir: "auto" });
  openModal("Rename the chat", (close) => {
    const action = () => chats.change("updateSession", sessionId, { title: input.value.trim() }).then(close);
    return actionForm({ label: "Rename", action }, field("Title", input));
  });
  input.select();
}

function openDelete(chats, { sessionId, title }) {
  async function remove() {
    await command("personalChats.delete", { sessionId });
    keep(draftKey(sessionId), null);
    if (addressedChat() === sessionId) navigate(NEW_CHAT_URL);
    await chats.refresh();
  }

  const loss = " will be gone for good, with its attachments, schedules, terminals and scratch folder.";
  const words = h("p", {}, h("strong", { dir: "auto" }, title), loss);
  openModal("Delete this chat?", (close) =>
    actionForm({ label: "Delete", kind: "danger", action: () => remove().then(close) }, words),
  );
}

async function download(sessionId) {
  const { filename, markdown } = await command("personalChats.export", { sessionId });
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // Safari reads it only once its reader has agreed
}
