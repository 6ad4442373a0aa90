import { command } from "../core/api.js";
import { sourceUrl } from "../cto/links.js";
import { openForget } from "../cto/memory/forget.js";

/** A palette's source: all that this person may see, in every project. Only an owner may have things forgotten. */
export const projectSearch = (owns) => ({
  placeholder: "Search everything",
  invitation: ["Find anything that was said or saved", "Messages, answers, files, facts and imports, in all your projects."],
  mostRows: 200,
  filterable: true,
  find: (args) => command("search.query", args),
  urlOf: (row) => sourceUrl(row.projectId, row),
  mayForget: (row) => owns(row.projectId),
  forget: ({ projectId, projectName, kind, factId, text }, onForgotten) =>
    openForget({ id: projectId, name: projectName }, kind === "fact" ? { factId, text } : { text }, onForgotten),
});
