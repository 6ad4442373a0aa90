import { command } from "../core/api.js";
import { chatUrl } from "./addresses.js";

/** A palette's source: what was said in this person's own chats. */
export const chatSearch = {
  placeholder: "Search your chats",
  invitation: ["Find anything that was said", "Titles, messages, answers and files in all your chats, archived ones too."],
  mostRows: 99, // one more is asked for, to learn whether there are more
  async find({ limit, ...args }) {
    const { rows } = await command("personalChats.search", { ...args, limit: limit + 1 });
    const shown = (row) => ({ ...row, key: chatUrl(row.sessionId, row.place), highlighted: row.snippet });
    return { rows: rows.slice(0, limit).map(shown), more: rows.length > limit };
  },
  urlOf: (row) => chatUrl(row.sessionId, row.place),
};
