import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { fill, h } from "../core/dom.js";
import { Outcome, button, hint } from "../core/widgets.js";
import { installed } from "../phone/copies.js";

const ABOUT = "This device is told when a card needs you, or work that you asked for ends. No chat’s words are in it.";
const NEEDS_HTTPS = "Notifications, installing and reading offline need the server to be reached over HTTPS.";
const NEEDS_INSTALL = "This browser can’t get them. On an iPhone, choose Share → Add to Home Screen, and open it there.";
const BLOCKED = "The browser was told not to allow them. Allow them in its settings for this site.";

const call = (action, args) => command(action, { deviceId: boot.deviceId, ...args });

export function notificationsSection() {
  if (!isSecureContext) return hint(NEEDS_HTTPS);
  if (!("PushManager" in window)) return hint(NEEDS_INSTALL);
  const [control, outcome] = [h("span"), new Outcome()];
  let status;

  function show(latest) {
    status = latest;
    const press = () => outcome.of(status.subscribed ? turnOff : turnOn);
    if (!control.firstChild) fill(control, button("", press));
    control.firstChild.textContent = `Turn notifications ${status.subscribed ? "off" : "on"}`;
  }

  async function turnOn() {
    // First, since iOS asks only within the tap itself.
    if ((await Notification.requestPermission()) !== "granted") throw new Error(BLOCKED);
    const { pushManager } = await installed;
    await (await pushManager.getSubscription())?.unsubscribe(); // it may be for another key, or have lapsed
    const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: status.publicKey });
    const { endpoint, keys } = subscription.toJSON();
    show(await call("push.subscribe", { endpoint, keys }));
    return "They are on.";
  }

  async function turnOff() {
    show(await call("push.unsubscribe"));
    return "They are off.";
  }

  outcome.of(() => call("push.getStatus").then(show));
  return [hint(ABOUT), h("div", { class: "actions" }, control, outcome.element)];
}
