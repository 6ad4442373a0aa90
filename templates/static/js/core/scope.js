// Whose chat it is. The components of a chat name the `chat.*` actions, and a scope sends them through the right door.

import { command } from "./api.js";

export const projectScope = (projectId) => ({
  call: (action, args, commandId) => command(action, args, { projectId, commandId }),
  subscribe: (socket, type, payload, requestId) => socket.send(type, payload, { projectId, requestId }),
  onChange: (socket, handle, signal) => socket.on("cto_changed", (of) => of.projectId === projectId && handle(), signal),
});

export const personalScope = {
  call: (action, args, commandId) => command(action.replace(/^chat\./, "personalChats."), args, { commandId }),
  subscribe: (socket, type, payload, requestId) => socket.send(type, { ...payload, chatScope: "personal" }, { requestId }),
  onChange: (socket, handle, signal) => socket.on("personal_chats_changed", handle, signal),
};
