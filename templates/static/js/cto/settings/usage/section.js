import { fill, h } from "../../../core/dom.js";
import { compact, counted } from "../../../core/format.js";
import { radioGroup } from "../../../core/radio-group.js";
import { Outcome, block, fold, loading } from "../../../core/widgets.js";
import { capsBlock } from "./caps.js";
import { usageChart } from "./chart.js";
import { MEASURES, costOf, dayName, modelsOf, sumBy } from "./figures.js";
import { usageTable } from "./table.js";

const RANGES = ["7", "30", "90"];

export function usageSection(seat) {
  const range = radioGroup(
    "Period",
    "segmented",
    RANGES.map((days) => [days, `${days} days`]),
  );
  const measure = radioGroup(
    "Chart of",
    "segmented",
    Object.entries(MEASURES).map(([key, { label }]) => [key, label]),
  );
  const summary = h("div", { class: "stack" }, loading("Adding it up"));
  const breakdown = h("div", { class: "stack" });
  const more = Object.assign(fold("By person, chat and day", breakdown), { hidden: true });
  const caps = capsBlock(seat);
  const outcome = new Outcome();
  let report = null;
  let measureChosen = false;
  let reads = 0;

  function draw() {
    if (!report) return;
    const { total, byDay, byUser, byChat } = report;
    // Where no price is known, a chart of cost would be empty.
    if (!measureChosen) measure.write(total.costUsd === null ? "tokens" : "cost");
    more.hidden = !byDay.length;
    if (!byDay.length) return fill(summary, h("p", { class: "nothing-yet" }, "No model was used in these days."));
    const models = modelsOf(byDay);
    fill(summary, totals(total), usageChart(report, models, MEASURES[measure.read()]), usageTable("Model", models));
    const named = (rows, nameOf) => rows.map((row) => ({ ...row, name: nameOf(row) }));
    fill(
      breakdown,
      usageTable(
        "Person",
        named(byUser, (row) => row.user ?? "Background work"),
      ),
      usageTable(
        "Chat",
        named(byChat, (row) => row.title ?? "Deleted chats"),
      ),
      usageTable(
        "Day",
        named(sumBy(byDay, "day").reverse(), (row) => dayName(row.day)),
      ),
    );
  }

  async function readReport() {
    const read = ++reads;
    const latest = await seat.call("usage.report", { days: Number(range.read()) });
    if (read !== reads || JSON.stringify(latest) === JSON.stringify(report)) return;
    report = latest;
    draw();
  }

  range.write("30");
  range.element.onchange = () =>
    readReport().then(
      () => outcome.show(),
      (error) => outcome.fail(error),
    );
  measure.element.onchange = () => {
    measureChosen = true;
    draw();
  };
  const controls = h("div", { class: "usage-controls" }, range.element, measure.element);
  return {
    content: [controls, outcome.element, summary, more, block("Spending caps", caps.addButton, caps.content)],
    refresh: () => Promise.all([readReport(), seat.refreshCaps()]),
  };
}

function totals(total) {
  const tile = (label, value) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  const tiles = [
    tile("Cost", costOf(total)),
    tile("Tokens in", compact(total.inputTokens)),
    tile("Tokens out", compact(total.outputTokens)),
  ];
  const caveat =
    total.unpricedRequests > 0 &&
    `The cost leaves out ${counted(total.unpricedRequests, "request")} with no known price.`;
  const estimates =
    total.estimatedRequests > 0 && `The tokens of ${counted(total.estimatedRequests, "request")} are estimated.`;
  const hints = [caveat, estimates].filter(Boolean).map((text) => h("p", { class: "hint" }, text));
  return h("div", { class: "field" }, h("dl", { class: "totals" }, tiles), hints);
}
