import { needsServer } from "../../core/api.js";
import { h, region } from "../../core/dom.js";
import { timeElement } from "../../core/format.js";
import { withoutMarkdown } from "../../core/plain-text.js";
import { Outcome, block, button, callout, fold, hint, loading, openSheet } from "../../core/widgets.js";
import { scheduleForm } from "./form.js";

const TAGS = { paused: ["Paused", "caution"], completed: ["Sent", "good"], cancelled: ["Cancelled", ""] };

/** A chat's schedules. Takes the `schedules` (a `Latest`), `call(action, args)`, `canWrite` and a `signal` that ends it. */
export function openSchedules({ schedules, call, canWrite, signal }) {
  const list = region("div", { class: "schedule-list" });
  const outcome = new Outcome();

  async function change(action, args) {
    const result = await call(action, args);
    await schedules.refresh();
    return result;
  }

  function control(label, action, args) {
    const press = () => outcome.of(async () => void (await change(action, args)), JSON.stringify(args));
    return canWrite && button(label, press, "small");
  }

  function row(item) {
    const [tag, tone] = TAGS[item.status] ?? [];
    const facts = [
      h("span", {}, item.cronInWords ? `${item.cronInWords} (${item.timeZone})` : "Once"),
      item.status === "scheduled" && h("span", {}, "Next: ", timeElement(item.nextRunAt)),
      item.lastRunAt && h("span", {}, "Last: ", timeElement(item.lastRunAt)),
      h("span", {}, `For ${item.createdBy}`),
      tag && h("span", { class: `tag ${tone}` }, tag),
    ];
    const words = h("p", { class: "prompt", dir: "auto", title: item.prompt }, withoutMarkdown(item.prompt));
    return h(
      "li",
      {},
      h("div", {}, words, h("p", { class: "meta" }, facts), item.problem && h("p", { class: "outcome failed" }, item.problem)),
      item.cancellable && control("Cancel", "chat.cancelScheduledWork", { scheduleId: item.id }),
    );
  }

  function content() {
    const { value, error } = schedules;
    if (!value && !error) return loading("Loading the schedules");
    if (!value) return callout("danger", error.message, button("Try again", () => schedules.refresh()));
    const { items, paused } = value;
    const [waiting, ended] = [true, false].map((waits) => items.filter((item) => item.cancellable === waits));
    const rows = (some) => h("ul", { class: "schedules" }, some.map(row));
    const pause = control(paused ? "Resume all" : "Pause all", "chat.setScheduledWorkPaused", { paused: !paused });
    return block(
      "Upcoming",
      (paused || waiting.length > 0) && pause,
      paused && callout("warning", "Paused. Nothing is sent until this chat’s schedules are resumed."),
      waiting.length ? rows(waiting) : hint("Nothing is scheduled in this chat."),
      ended.length > 0 && fold(`Ended (${ended.length})`, rows(ended)),
    );
  }

  const draw = () => list.show(schedules.value ?? schedules.error?.message, content);
  const create = (args) => change("chat.createScheduledWork", args).then(({ item }) => item, needsServer("A schedule"));
  const form = canWrite && scheduleForm(create);
  const sheet = openSheet("Schedules", list.element, outcome.element, form && block("New schedule", null, form));
  schedules.addEventListener("change", draw);
  sheet.addEventListener("close", () => schedules.removeEventListener("change", draw));
  signal.addEventListener("abort", () => sheet.close());
  draw();
  schedules.refresh();
}
