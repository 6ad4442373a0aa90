import { command } from "../../../core/api.js";
import { boot } from "../../../core/boot.js";
import { fill, h } from "../../../core/dom.js";
import { shortTime, withCode } from "../../../core/format.js";
import { Outcome, block, button, copyButton, fold } from "../../../core/widgets.js";

const LOGINS = { subscription: "a subscription", "api-key": "an API key", oauth: "a login" };

/** The agent programs on the server: which are ready, and the commands that get the others there. */
export function agentsBlock(afterCheck) {
  const list = h("div", { class: "folds agents" });
  const outcome = new Outcome();
  let drawn = null;

  async function refresh(args) {
    const { providers, checkedAt } = await command("providers.status", args);
    const programs = Object.values(providers).filter((status) => status.installCommand);
    programs.sort((a, b) => stepsLeft(a).length - stepsLeft(b).length);
    const now = JSON.stringify(programs.map(({ checkedAt, stale, ...facts }) => facts));
    if (now !== drawn) {
      const open = [...list.querySelectorAll("[open]")].map((row) => row.dataset.provider);
      fill(
        list,
        programs.map((status) => agentRow(status, open.includes(status.provider))),
      );
    }
    drawn = now;
    return checkedAt;
  }

  async function check() {
    const checkedAt = await refresh({ refresh: true });
    await afterCheck();
    return `Checked at ${shortTime(checkedAt)}.`;
  }

  const again = button("Check again", () => outcome.of(check), "small");
  const hint = h("p", { class: "hint" }, "They run on the server, under the login that they have there. A subscription serves only its owner.");
  return { element: block("Agent programs", again, hint, outcome.element, list), refresh };
}

function stepsLeft({ installed, authenticated, installCommand, loginCommand }) {
  const install = !installed && ["Install it on the server", installCommand];
  return [install, !authenticated && ["Log in on the server", loginCommand]].filter(Boolean);
}

function agentRow(status, open) {
  const { provider, displayName, installed, version, authMethod, docsUrl } = status;
  const steps = stepsLeft(status);
  const isOthers = authMethod === "subscription" && !boot.user.hasLogins;
  const missing = status.loginUnusable ? "Its login can’t be used" : "Not logged in";
  const state = !installed ? "Not installed" : steps.length ? missing : isOthers ? "Needs a key for you" : "Ready";
  const step = ([purpose, text]) => [
    h("p", { class: "hint" }, purpose),
    h(
      "div",
      { class: "command" },
      h("code", {}, text),
      copyButton(`Copy ${text}`, () => text),
    ),
  ];
  const row = fold(
    [
      displayName,
      version && h("span", { class: "hint" }, version),
      h("span", { class: `readiness ${state === "Ready" ? "ready" : ""}` }, state),
    ],
    status.loginUnusable ? h("p", { class: "hint" }, withCode(status.detail)) : steps.map(step),
    !steps.length && LOGINS[authMethod] && h("p", { class: "hint" }, `It uses ${LOGINS[authMethod]}.`),
    h("a", { href: docsUrl, target: "_blank", rel: "noreferrer" }, `${displayName}’s documentation`),
  );
  row.dataset.provider = provider;
  row.open = open;
  return row;
}
