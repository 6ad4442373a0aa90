import { h, region, setText } from "../../core/dom.js";
import { asArguments } from "../../core/field-errors.js";
import { Outcome, actionForm, block, button, copyButton, field, hint } from "../../core/widgets.js";
import { signInForm } from "./sign-in.js";

const HOW = "Make an application in Linear, list one of these callbacks in it, and save its client id here.";
const SECRET_HINTS = {
  none: "It is stored encrypted, and never shown again.",
  saved: "One is saved. Saving the client again replaces it, or removes it if this is empty.",
};

export function oauthBlock(context) {
  const callbacks = region("div", { class: "callbacks" });
  const [client, signIn] = [clientForm(context), signInForm(context)];
  const line = (url) => h("div", { class: "command" }, h("code", {}, url), copyButton(`Copy ${url}`, () => url));
  return {
    element: block("With OAuth", null, hint(HOW), callbacks.element, client.element, signIn.element),
    show() {
      const urls = [...new Set(Object.values(context.settings.value.callbacks))];
      callbacks.show(urls, () => urls.map(line));
      client.show();
      signIn.show();
    },
  };
}

function clientForm({ seat, settings }) {
  const id = h("input", { class: "mono", required: true, spellcheck: false, autocapitalize: "none", autocomplete: "off" });
  const secret = h("input", { type: "password", autocomplete: "new-password" });
  asArguments({ clientId: id, clientSecret: secret });
  const secretField = field("Client secret (optional)", secret, SECRET_HINTS.none);
  const outcome = new Outcome();
  let stored = "";

  async function action() {
    await seat.call("cto.setLinearOAuthClient", { clientId: id.value, clientSecret: secret.value.trim() || null });
    secret.value = "";
    await settings.refresh();
    return "Saved.";
  }

  async function clear() {
    await seat.call("cto.clearLinearOAuthClient");
    await settings.refresh();
    Outcome.forgetFinished(element);
    id.focus();
    return "Removed. A connection that was made with it goes on.";
  }

  const remove = button("Remove client", () => outcome.of(clear));
  const element = actionForm({ label: "Save client", action, kind: "" }, field("Client id", id), secretField);
  element.querySelector(".actions > button").after(remove, outcome.element);
  element.addEventListener("input", () => outcome.show());
  return {
    element,
    show() {
      const { clientId, hasClientSecret } = settings.value;
      if (id.value.trim() === stored) id.value = clientId ?? "";
      stored = clientId ?? "";
      remove.hidden = !clientId;
      setText(secretField.querySelector(".hint"), SECRET_HINTS[hasClientSecret ? "saved" : "none"]);
    },
  };
}
