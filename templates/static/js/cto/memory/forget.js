import { command } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { Outcome, button, callout, field, iconButton } from "../../core/widgets.js";
import { forgetPreview } from "./forget-preview.js";
import { nearMatches } from "./near-matches.js";

const TYPING_PAUSE_MS = 300;
const LONGEST_TEXT = 10_000;

/** Asks before erasing a fact (with a `factId`) or some words for good. Only what was previewed can be confirmed. */
export function openForget(project, { factId, text = "" }, onForgotten) {
  const call = (action, args) => command(action, args, { projectId: project.id });
  const words = h("textarea", { rows: 2, dir: "auto", maxLength: LONGEST_TEXT, value: text.slice(0, LONGEST_TEXT) });
  const preview = h("div", { class: "forget-preview", "aria-live": "polite" });
  const near = h("div", { class: "forget-preview", hidden: true });
  const kept = new Set();
  const eraseMessages = h("input", { type: "checkbox" });
  const outcome = new Outcome();
  const cancel = button("Cancel", () => dialog.close());
  const confirm = button("Forget for good", () => outcome.of(forget), "danger");
  const target = () => ({ ...(factId ? { factId } : { text: words.value.trim() }), keep: [...kept] });
  let asked = 0;
  let timer;
  let offered;

  function invalidate() {
    clearTimeout(timer);
    confirm.disabled = true;
    outcome.show();
    preview.ariaBusy = true;
    return ++asked;
  }

  async function look() {
    const mine = invalidate();
    const hint = (advice) => h("p", { class: "hint" }, advice);
    let content = hint("What would be erased is shown here first.");
    let found = null;
    try {
      if (!preview.firstChild) fill(preview, hint("Looking for every copy…"));
      if (factId || target().text) content = forgetPreview((found = await call("cto.previewForget", target())));
    } catch (error) {
      content = [hint(error.message), !error.refused && button("Try again", look, "small")];
    }
    if (mine !== asked) return;
    fill(preview, content);
    showNear(found);
    preview.ariaBusy = false;
    confirm.disabled = !found;
  }

  /** Only a changed list is drawn again, so that a box keeps the focus when it is unticked. */
  function showNear(found) {
    const now = JSON.stringify([found?.near, found?.moreNear]);
    if (now !== offered) fill(near, found && nearMatches(found, kept, look));
    offered = now;
    near.hidden = !found?.near.length;
  }

  async function forget() {
    await call("cto.forget", { ...target(), eraseMessages: eraseMessages.checked });
    dialog.close();
    onForgotten();
  }

  words.addEventListener("input", () => {
    invalidate();
    timer = setTimeout(look, TYPING_PAUSE_MS);
  });
  const title = factId ? "Forget this fact" : "Forget these words";
  const dialog = h(
    "dialog",
    { class: "modal forget", "aria-label": title, onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h2", {}, title, h("span", { class: "hint" }, ` in ${project.name}`)),
      iconButton("close", "Close", () => dialog.close()),
    ),
    h(
      "div",
      { class: "stack tight" },
      factId
        ? h("blockquote", { dir: "auto" }, text)
        : field("Words to forget", words, "They are erased wherever they stand together, in this order."),
      near,
      preview,
      h(
        "div",
        {},
        h("label", { class: "check" }, eraseMessages, "Also erase the messages"),
        h(
          "p",
          { class: "hint" },
          "If you don’t, people still see them in their chats. Either way, models and search lose what is listed here.",
        ),
      ),
    ),
    callout(
      "danger",
      h(
        "p",
        {},
        h("strong", {}, "This can’t be undone. "),
        "It doesn’t reach other wordings than these, personal chats, images, the repository, commands in the settings, ",
        "backups and exports, or what a model’s vendor already has.",
      ),
    ),
    h("div", { class: "actions" }, outcome.element, cancel, confirm),
  );
  document.body.append(dialog);
  dialog.showModal();
  (factId ? cancel : words).focus();
  look();
}
