import { fill, h, uniqueId } from "./dom.js";
import { withLabels } from "./field-errors.js";
import { withGitOutput } from "./git-output.js";
import { icon } from "./icons.js";

export function button(label, onclick, kind = "") {
  return h("button", { type: "button", class: `button ${kind}`, onclick }, label);
}

export function iconButton(name, label, onclick, kind = "") {
  const props = { type: "button", class: `icon-button ${kind}`, title: label, "aria-label": label, onclick };
  return h("button", props, icon(name));
}

export function copyButton(label, getText) {
  const control = iconButton("copy", label, async () => {
    fill(control, icon((await copy(getText())) ? "check" : "alert"));
    setTimeout(() => fill(control, icon("copy")), 1500);
  });
  return control;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Pages served over plain HTTP have no clipboard API.
    const focused = document.activeElement;
    const holder = document.body.appendChild(h("textarea", { class: "visually-hidden", readOnly: true, value: text }));
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    focused?.focus();
    return copied;
  }
}

export function fold(summary, ...content) {
  return h(
    "details",
    { class: "fold" },
    h("summary", {}, icon("chevron"), summary),
    h("div", { class: "fold-body" }, content),
  );
}

export function field(label, control, hint) {
  control.id ||= uniqueId();
  const note = hint && h("p", { class: "hint", id: uniqueId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div", { class: "field" }, h("label", { htmlFor: control.id }, label), control, note);
}

/** A titled part of a settings panel, which may have one control beside its title. */
export function block(title, control, ...content) {
  return h("div", { class: "settings-block" }, h("header", {}, h("h3", {}, title), control), content);
}

export function callout(kind, ...content) {
  const body = content.map((each) => (typeof each === "string" ? withGitOutput(each) : each));
  return h("div", { class: `callout ${kind}` }, icon("alert"), h("div", { class: "callout-body" }, body));
}

/** A message that fills the page, in place of content. */
export function pane(iconName, title, ...content) {
  const badge = h("span", { class: "pane-icon" }, icon(iconName));
  return h("div", { class: "centered" }, h("div", { class: "pane" }, badge, h("h2", {}, title), content));
}

export function loading(label, hint) {
  const lines = [h("p", {}, icon("spinner"), label), hint && h("p", { class: "hint" }, hint)];
  return h("div", { class: "centered loading", role: "status" }, h("div", {}, lines));
}

/** A small dialog, which is gone once closed. `content(close)` gives what it holds. */
export function openModal(title, content) {
  const dialog = h("dialog", { class: "modal", "aria-label": title, onclose: () => dialog.remove() });
  const close = () => dialog.close();
  fill(dialog, h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)), content(close));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input, textarea")?.focus();
}

/** The same along the side of the page, for more content. */
export function openSheet(title, ...content) {
  const onmousedown = (event) => event.target === dialog && dialog.close();
  const dialog = h("dialog", { class: "sheet", "aria-label": title, onmousedown, onclose: () => dialog.remove() });
  const close = iconButton("close", "Close", () => dialog.close());
  const body = h("div", { class: "sheet-body" }, h("section", { class: "stack" }, content));
  fill(dialog, h("header", {}, h("h2", {}, title), close), body);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** An address from elsewhere is a link only if it is one of the web's. */
export function outsideLink(url, ...content) {
  if (!/^https?:\/\//i.test(url ?? "")) return h("span", {}, content);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, content);
}

export const hint = (...text) => h("p", { class: "hint" }, text);

export function initial(name) {
  const element = h("span", { class: "avatar", "aria-hidden": "true" }, [...name][0]?.toUpperCase());
  const hue = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 7);
  element.style.setProperty("--hue", hue);
  return element;
}

/** A line that tells how an action went. */
export class Outcome {
  element = h("p", { class: "outcome", role: "status" });
  #running = new Set();

  show(text = "", failed = false) {
    fill(this.element, withGitOutput(text));
    this.element.className = failed ? "outcome failed" : "outcome";
  }

  fail(error) {
    const isAboutFields = error.code === "invalid_argument";
    this.show(isAboutFields ? withLabels(error.message, this.element.closest("form")) : error.message, true);
    this.element.classList.toggle("unreachable", error.code === "unreachable");
  }

  /** Once the server is back, no line should go on saying that it is away. */
  static forgetUnreachable() {
    for (const line of document.querySelectorAll(".outcome.unreachable")) line.textContent = "";
  }

  /** A confirmation is news only for someone who has just acted. */
  static forgetFinished(container) {
    for (const line of container.querySelectorAll(".outcome:not(.failed, .is-working)")) line.textContent = "";
  }

  /** Shows the text that the action resolves to, or its failure. While it runs, a press with the same key does nothing. */
  async of(action, key) {
    if (this.#running.has(key)) return;
    this.#running.add(key);
    this.show("Working…");
    this.element.classList.add("is-working");
    try {
      this.show(await action());
    } catch (error) {
      this.fail(error);
    } finally {
      this.#running.delete(key);
    }
  }
}

/** A form with one button, and the outcome of `action` beside it. */
export function actionForm({ label, action, disabled = false, kind = "primary" }, ...content) {
  const outcome = new Outcome();
  const submit = h("button", { class: `button ${kind}` }, label);
  const footer = h("div", { class: "actions", hidden: disabled }, submit, outcome.element);
  const onsubmit = (event) => {
    event.preventDefault();
    outcome.of(action);
  };
  return h(
    "form",
    { onsubmit, oninput: () => outcome.show() },
    h("fieldset", { class: "stack", disabled }, content, footer),
  );
}

export function select(labels, value, props = {}) {
  const options = Object.entries(labels).map(([key, label]) => h("option", { value: key }, label));
  return h("select", { ...props, value }, options);
}

export function confirmed({ title, consequence, label }, action) {
  openModal(title, (close) =>
    actionForm({ label, kind: "danger", action: () => action().then(close) }, h("p", {}, consequence)),
  );
}
