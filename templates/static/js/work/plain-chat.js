// A chat with a coding agent that people steer themselves. Unlike a worker's, it has no checks.

import { h } from "../core/dom.js";
import { actionForm, block, button, callout, confirmed, field, openModal } from "../core/widgets.js";
import { navigate, workUrl } from "../cto/links.js";

const DELETION = "It will be gone for good, with its attachments, schedules and terminals. The files that it changed stay.";

/** In the project's own folder, on the CTO's model. */
export async function startChat(board) {
  try {
    const { sessionId } = await board.change("chat.create", {});
    navigate(workUrl(board.project.id, { chat: sessionId }));
  } catch (error) {
    openModal("The chat didn’t start", () => callout("danger", error.message));
  }
}

export function chatControls({ board, seat }) {
  const title = h("input", { required: true, pattern: ".*\\S.*", maxLength: 200, dir: "auto" });
  let chat = { title: "" };
  const rename = () => board.change("chat.updateSession", { sessionId: chat.sessionId, title: title.value.trim() });
  const action = () => rename().then(() => "Renamed.");
  const form = actionForm({ label: "Rename chat", action, disabled: !seat.canWrite, kind: "" }, field("Title", title));
  form.className = "one-line";

  async function remove() {
    await board.call("chat.delete", { sessionId: chat.sessionId });
    navigate(workUrl(board.project.id));
    await board.refresh();
  }
  const confirm = () => confirmed({ title: "Delete this chat?", consequence: DELETION, label: "Delete" }, remove);
  const deletion = seat.isOwner && h("div", { class: "actions" }, button("Delete chat", confirm));
  return {
    element: block("Chat", null, form, deletion),
    show(shown) {
      if (title.value === chat.title) title.value = shown.title;
      chat = shown;
    },
  };
}
