import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { fill, h, keepingFocus } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { Outcome, block, button, callout, hint } from "../core/widgets.js";
import { history } from "./history.js";
import { allowShells } from "./no-sandbox.js";
import { listForm, webhookForm } from "./setting-forms.js";

const ENFORCED =
  "Agents can write only their own lane, and can’t read the server’s state or this machine’s credentials. " +
  "They reach the model, their own tools and the hosts below, and nothing else.";
const RISK =
  "Without it, an agent’s shell can do whatever the server’s account can, and so can read every user’s data and approve its own drafts. " +
  "Until an admin agrees to that, agents ask an admin about each command, and no check runs.";

export function wallsSection(seat) {
  const [freeze, sandbox, email] = [0, 1, 2].map(() => h("div", { class: "stack tight", tabIndex: -1 }));
  const forms = {
    hosts: listForm(seat, "allowedHosts", {
      label: "Allowed hosts",
      hint: "One on each line: `host`, `*.host` or `host:port`. An agent can also send data to any of them. A private address needs an admin.",
      save: "Save hosts",
    }),
    remotes: listForm(seat, "ownRemotes", {
      label: "The project’s own repositories",
      hint: "One address on each line. A lane’s push to its own branch there needs no yes, unless it is forced. Any other push does.",
      save: "Save repositories",
    }),
    webhook: webhookForm(seat),
    history: history(seat),
  };
  const others = hint();
  const drawn = new Map();
  const redraw = (element, state, content) => {
    if (drawn.get(element) !== JSON.stringify(state)) keepingFocus(element, () => fill(element, content()));
    drawn.set(element, JSON.stringify(state));
  };
  return {
    content: h(
      "div",
      { class: "stack walls" },
      freeze,
      block("Sandbox", null, sandbox, forms.hosts.element),
      block("Repositories", null, forms.remotes.element, others),
      block("Email", null, email),
      block("Channel", null, forms.webhook.element),
      block("Decided", h("a", { href: "/admin/walls/auditentry/" }, "Audit log"), forms.history.element),
    ),
    async refresh() {
      await seat.refreshWalls();
      const { walls } = seat;
      redraw(freeze, walls.frozen, () => freezeSwitch(seat));
      redraw(sandbox, walls.sandbox, () => sandboxStatus(seat));
      fill(email, hint(walls.email.problem ?? `An approved email is sent from ${walls.email.address}.`));
      fill(others, walls.otherRemotes.length > 0 && `The checkout also knows: ${walls.otherRemotes.join(", ")}`);
      for (const form of Object.values(forms)) form.refresh();
    },
  };
}

function action(seat, label, run, kind) {
  const outcome = new Outcome();
  const press = () => outcome.of(() => run().then(() => seat.refresh()));
  return h("div", { class: "actions" }, button(label, press, kind), outcome.element);
}

function freezeSwitch(seat) {
  const { frozen } = seat.walls;
  const toggle = () => seat.call("walls.updateSettings", { frozen: !frozen });
  return [
    h("h3", {}, frozen ? "Everything outward is frozen" : "Nothing leaves without a yes"),
    hint(
      frozen
        ? "No email, message or push leaves, even with a yes. Drafts are kept."
        : "Agents draft emails, messages and risky pushes, and a member approves each one as it reads.",
      seat.walls.sandbox.level !== "enforced" && " With no sandbox, a script can get around this.",
    ),
    seat.isOwner && action(seat, frozen ? "Lift the freeze" : "Freeze everything outward", toggle, frozen ? "primary" : ""),
  ];
}

function sandboxStatus(seat) {
  const { level, problem, needsConsent, consentBy } = seat.walls.sandbox;
  if (level === "enforced") return [h("p", { class: "readiness ready" }, "Enforced"), hint(ENFORCED)];
  const toggle = consentBy
    ? action(seat, "Ask about each command again", () => command("walls.setShellConsent", { given: false }))
    : h("div", { class: "actions" }, button("Allow shells without a sandbox", () => allowShells(() => seat.refresh())));
  return callout(
    "warning",
    h("strong", {}, "Best-effort: there is no sandbox"),
    h("p", {}, withCode(problem), " Until then, agents can reach any host."),
    hint(RISK, needsConsent && consentBy && ` ${consentBy} has agreed.`),
    needsConsent && boot.user.isAdmin && toggle,
  );
}
