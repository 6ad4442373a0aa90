import { command } from "../core/api.js";
import { Latest } from "../core/latest.js";

/** This person's chats, archived ones too, the latest first. */
export class ChatList extends Latest {
  constructor() {
    super(async () => (await command("personalChats.list", { includeArchived: true })).sessions);
  }

  find(sessionId) {
    return this.value?.find((chat) => chat.sessionId === sessionId);
  }

  /** Resolves once the list shows the change. */
  async change(action, sessionId, args) {
    await command(`personalChats.${action}`, { sessionId, ...args });
    await this.refresh();
  }
}
