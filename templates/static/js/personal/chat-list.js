import { command } from "../core/api.js";
import { Latest } from "../core/latest.js";
import { keptChats } from "../phone/reads.js";
import { addressedChat } from "./addresses.js";

const [PAGE, MOST] = [50, 10_000];
const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** This person's latest chats, archived ones too, and the one that is open. The latest come first. */
export class ChatList extends Latest {
  hasOlder = false;
  hasOlderArchived = false;
  archivedCount = 0;
  #limit = PAGE;
  #query = "";

  constructor() {
    super(() => this.#read());
  }

  async #read() {
    const [open, limit, query] = [addressedChat(), this.#limit, this.#query];
    // A chat that is left out is taken for deleted, so the list names those that this browser shows or keeps.
    const include = [open, ...(await keptChats())].filter((id) => ID.test(id)).slice(0, 100);
    const { sessions, currentCount, archivedCount } = await command("personalChats.listPage", { limit, query, include });
    if (addressedChat() !== open) return this.#read();
    this.hasOlder = currentCount > limit && limit < MOST;
    this.hasOlderArchived = archivedCount > limit && limit < MOST;
    this.archivedCount = archivedCount;
    return sessions;
  }

  showOlder() {
    this.#limit = Math.min(2 * this.#limit, MOST);
    return this.refresh();
  }

  /** Also brings in the older chats that have these words. */
  lookFor(query) {
    this.#query = query.slice(0, 2000);
    return this.refresh();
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
