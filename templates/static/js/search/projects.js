import { command } from "../core/api.js";
import { sourceUrl, workUrl } from "../cto/links.js";
import { openForget } from "../cto/memory/forget.js";

/** A palette's source: all that this person may see, in every project. Only an owner may have things forgotten. */
export const projectSearch = (owns) => ({
  placeholder: "Search everything",
  invitation: ["Find anything that was said or saved", "Messages, answers, files, facts and imports, in all your projects."],
  mostRows: 200,
  filterable: true,
  async find(args) {
    const { chats, rows, more } = await command("search.query", args);
    return { rows: [...chats.map((chat) => ({ ...chat, kind: "title", key: chat.sessionId })), ...rows], more };
  },
  urlOf: (row) => (row.kind === "title" ? workUrl(row.projectId, { chat: row.key }) : sourceUrl(row.projectId, row)),
  mayForget: (row) => row.kind !== "title" && owns(row.projectId),
  forget: ({ projectId, projectName, kind, factId, text }, onForgotten) =>
    openForget({ id: projectId, name: projectName }, kind === "fact" ? { factId, text } : { text }, onForgotten),
});
