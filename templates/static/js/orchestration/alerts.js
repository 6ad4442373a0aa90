import { h, region } from "../core/dom.js";
import { counted } from "../core/format.js";
import { withoutMarkdown } from "../core/plain-text.js";
import { Outcome, button, callout, fold } from "../core/widgets.js";
import { link, orchestrationUrl } from "../cto/links.js";

function dismissButton(status, alerts) {
  if (status.project.role === "viewer") return null;
  const outcome = new Outcome();
  const dismiss = () => outcome.of(() => status.change("orchestration.dismissAlerts", { ids: alerts.map(({ id }) => id) }));
  return [button(alerts.length > 1 ? "Dismiss all" : "Dismiss", dismiss, "small"), outcome.element];
}

const line = (text, ...controls) =>
  callout("warning alert-line", h("p", { dir: "auto" }, withoutMarkdown(text)), h("div", { class: "actions" }, controls));

function following(status, signal, content, topic) {
  const banner = region("div", { class: "stack tight alerts", role: "status" });
  const draw = () => {
    const alerts = status.alerts.filter((alert) => !topic || alert.topic === topic);
    banner.show(alerts, () => alerts.length > 0 && content(alerts));
  };
  status.addEventListener("change", draw, { signal });
  draw();
  return banner.element;
}

/** In the thread: the latest, and how many more there are. */
export const alertBanner = (status, signal) =>
  following(status, signal, (alerts) => {
    const [{ text, topic }, ...others] = alerts;
    const open = link(orchestrationUrl(status.project.id, { tab: topic }), others.length ? `Open (${others.length} more)` : "Open");
    return line(text, Object.assign(open, { className: "button small" }), !others.length && dismissButton(status, alerts));
  });

export function alertList(status, signal, topic) {
  const lineOf = (alert) => line(alert.text, dismissButton(status, [alert]));
  const content = ([latest, ...earlier]) => {
    const all = h("div", { class: "actions" }, dismissButton(status, [latest, ...earlier]));
    const rest = fold(counted(earlier.length, "earlier alert"), h("div", { class: "stack tight" }, earlier.map(lineOf), all));
    return [lineOf(latest), earlier.length > 0 && rest];
  };
  return following(status, signal, content, topic);
}
