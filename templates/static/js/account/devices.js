import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { fill, h, region } from "../core/dom.js";
import { shortTime } from "../core/format.js";
import { Outcome, actionForm, button, confirmed, field, hint, openModal } from "../core/widgets.js";
import { openPairing } from "./pairing.js";
import { personRow, rowButton, shownOnce } from "./parts.js";

const KINDS = { token: "Token", browser: "Browser", phone: "Phone" };
const PAIRING_POLL_MS = 2000;

export function devicesSection() {
  const list = region("ul", { class: "people", "aria-label": "Your devices" });
  const outcome = new Outcome();
  let newest = 0;

  async function refresh() {
    const { devices } = await command("devices.list");
    list.show(devices, () => devices.map((device) => deviceRow(device, refresh)));
    newest = devices.at(-1)?.id ?? 0;
  }

  async function pair() {
    const [before, close] = [newest, await openPairing()];
    const timer = setInterval(async () => {
      if (!document.querySelector(".pairing")) return clearInterval(timer);
      await refresh().catch(() => {});
      if (newest <= before) return;
      close();
      outcome.show("The device is paired.");
    }, PAIRING_POLL_MS);
  }

  outcome.of(refresh);
  const actions = [button("Pair a device", () => outcome.of(pair), "primary"), button("New token", () => newToken(refresh))];
  return [
    hint("Each of these acts as you until you revoke it."),
    list.element,
    h("div", { class: "actions" }, actions, outcome.element),
  ];
}

function deviceRow({ id, kind, name, createdAt, lastSeenAt }, refresh) {
  const title = name || "Unnamed token";
  const used = lastSeenAt ? `last used ${shortTime(lastSeenAt)}` : "never used";
  const question = { title: `Revoke ${title}?`, consequence: "It loses its access at once.", label: "Revoke" };
  const revoke = () => confirmed(question, () => command("devices.revoke", { id }).then(refresh));
  const control = id === boot.deviceId ? h("span", { class: "tag accent" }, "This one") : rowButton("Revoke", title, revoke);
  return personRow(null, title, `${KINDS[kind]} · added ${shortTime(createdAt)} · ${used}`, control);
}

function newToken(refresh) {
  const name = h("input", { maxLength: 100, required: true });
  const body = h("div", { class: "stack" });
  async function action() {
    const { token } = await command("devices.createToken", { name: name.value.trim() });
    fill(body, h("p", {}, "Copy it now. It won’t be shown again."), shownOnce(token, "Copy token"));
    body.querySelector("button").focus();
    await refresh();
  }
  fill(body, actionForm({ label: "Create token", action }, field("What is it for?", name)));
  openModal("New token", () => body);
}
