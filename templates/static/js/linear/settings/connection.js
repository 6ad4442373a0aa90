import { h, region } from "../../core/dom.js";
import { Outcome, actionForm, block, button, callout, field, hint, openModal } from "../../core/widgets.js";
import { connectionWords } from "../labels.js";

const SHARED = "Everyone in the project reads Linear as the connected user, and members write to it in that name.";
const KEY_HINT = "Make one in Linear, under Security & access. It is checked, stored encrypted, and never shown again.";
const AFTERWARDS = {
  oauth: "The sign-in is revoked in Linear too.",
  manual: "The key is forgotten here. Only Linear can revoke it, under Security & access.",
};

export function connectionBlock({ seat, connection }) {
  const [status, outcome] = [region("div", { class: "stack tight" }), new Outcome()];
  const check = button("Check again", () => outcome.of(() => connection.refreshPastCache()), "small");
  const disconnect = button("Disconnect", confirm, "small");

  function confirm() {
    openModal("Disconnect Linear?", (close) => {
      const go = () => {
        close();
        status.element.focus();
        outcome.of(() => seat.call("cto.clearLinearToken").then(() => connection.refresh()));
      };
      const words = `The team and the CTO lose their way to its issues. ${AFTERWARDS[connection.value.authMode] ?? ""}`;
      const choices = h("div", { class: "actions" }, button("Disconnect", go, "danger"), button("Cancel", close));
      return h("div", { class: "stack tight" }, h("p", {}, words), choices);
    });
  }

  const actions = h("div", { class: "actions" }, check, disconnect, outcome.element);
  return {
    element: block("Connection", null, hint(SHARED), status.element, actions),
    show() {
      const { value } = connection;
      const words = value ? connectionWords(value) : "Checking…";
      check.hidden = !value?.tokenStored;
      disconnect.hidden = check.hidden || !seat.isOwner;
      status.show([words, value?.message], () => [
        h("p", { class: value?.connected ? "readiness ready" : "readiness" }, words),
        value?.message && callout("warning", value.message),
      ]);
    },
  };
}

export function keyBlock({ seat, connection }) {
  const key = h("input", { type: "password", required: true, autocomplete: "off", placeholder: "lin_api_…" });
  async function action() {
    await seat.call("cto.setLinearToken", { token: key.value });
    key.value = "";
    await connection.refresh();
    return "Saved.";
  }
  const form = actionForm({ label: "Connect with this key", action, kind: "" }, field("API key", key, KEY_HINT));
  return { element: block("With an API key", null, form) };
}
