import { markdownOf } from "../chat/answer.js";
import { newUuid } from "../core/api.js";
import { h, isComposing, region } from "../core/dom.js";
import { timeElement } from "../core/format.js";
import { keep, recall } from "../core/storage.js";
import { actionForm, block, field, hint, initial } from "../core/widgets.js";

const READ_ONLY = "You can read this issue. An owner can let you change it.";

export function commentsPart(context) {
  const list = region("div", { class: "stack", role: "group", "aria-label": "Comments" });
  const form = context.seat.canWrite ? commentForm(context) : h("p", { class: "read-only" }, READ_ONLY);
  return {
    element: block("Comments", null, list.element, form),
    show: ({ comments, warnings, rendered }) =>
      list.show([comments, warnings], () =>
        comments.length ? comments.map((each) => commentView(each, rendered[each.id])) : !warnings.length && hint("None yet."),
      ),
  };
}

function commentView({ userName, createdAt }, blocks) {
  const author = userName || "Someone";
  const byline = h("header", { class: "byline" }, h("strong", {}, author), timeElement(createdAt));
  return h("article", { class: "issue-comment" }, initial(author), h("div", {}, byline, markdownOf(blocks)));
}

/** The text outlasts a failure and a reload. So does the id of its last try, with which Linear posts it once. */
function commentForm({ reading, write }) {
  const storageKey = `linear-comment:${reading.value.issue.id}`;
  const draft = recall(storageKey) ?? { text: "" };
  const input = h("textarea", { required: true, rows: 3, maxLength: 50_000, dir: "auto", value: draft.text });
  const store = () => keep(storageKey, input.value ? { ...draft, text: input.value } : null);

  async function action() {
    const body = input.value.trim();
    if (!body) throw new Error("Write something first.");
    if (draft.tried?.body !== body) draft.tried = { body, commentId: newUuid() };
    store();
    await write("cto.commentOnLinearIssue", draft.tried);
    draft.tried = null;
    if (input.value.trim() === body) input.value = "";
    store();
    return "Posted.";
  }

  input.addEventListener("input", store);
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event)) input.form.requestSubmit();
  });
  const note = "In Markdown. It is posted at once, in the connected user’s name.";
  return actionForm({ label: "Comment", action, kind: "" }, field("Add a comment", input, note));
}
