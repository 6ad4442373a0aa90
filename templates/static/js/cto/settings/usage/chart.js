import { fill, h, svg } from "../../../core/dom.js";
import { modelName } from "../../../core/format.js";
import { dayName, daysOf } from "./figures.js";

const PLOT_HEIGHT = 132;
const BAR_SHARE = 0.72;
const THINNEST_SLICE = 1.5;

/** A bar for each day, stacked by model. Widths are percentages, so it fits any screen without scaling its text. */
export function usageChart(report, models, { label, valueOf, mark, describe }) {
  const days = daysOf(report).map((day) => {
    const rows = report.byDay.filter((row) => row.day === day);
    const slices = models.flatMap(({ model, color }) =>
      rows.filter((row) => row.model === model).map((row) => ({ ...row, color })),
    );
    return { day, slices, total: slices.reduce((sum, slice) => sum + valueOf(slice), 0) };
  });
  const peak = Math.max(...days.map((day) => day.total));
  if (!peak)
    return h("p", { class: "nothing-yet" }, `There is no known figure for ${label.toLowerCase()} in these days.`);
  const top = roundedUp(peak);
  const step = 100 / days.length;
  const readout = h("figcaption", { class: "hint" });

  function point(day) {
    for (const [at, column] of columns.entries()) column.classList.toggle("pointed", days[at] === day);
    const part = (slice) =>
      h("span", {}, h("span", { class: `swatch ${slice.color}` }), `${modelName(slice.model)}: ${describe(slice)}`);
    fill(readout, h("strong", {}, dayName(day.day)), day.slices.length ? day.slices.map(part) : "Nothing used");
  }

  const columns = days.map((day, at) => {
    let y = PLOT_HEIGHT;
    const bar = (slice) => {
      const height = Math.max((valueOf(slice) / top) * PLOT_HEIGHT, THINNEST_SLICE);
      y -= height;
      const x = `${(at + (1 - BAR_SHARE) / 2) * step}%`;
      return svg("rect", { class: `slice ${slice.color}`, x, y, width: `${step * BAR_SHARE}%`, height });
    };
    const lane = svg("rect", { class: "lane", x: `${at * step}%`, width: `${step}%`, height: PLOT_HEIGHT });
    const column = svg("g", {}, lane, day.slices.filter(valueOf).map(bar));
    column.onpointerenter = () => point(day);
    return column;
  });

  const gridLine = (share) => {
    const y = PLOT_HEIGHT * (1 - share);
    const text = svg("text", { x: -8, y: y + 4, "text-anchor": "end" }, share ? mark(top * share) : "0");
    return [svg("line", { x1: 0, x2: "100%", y1: y, y2: y }), text];
  };
  const dayMark = (at, x, anchor) =>
    svg("text", { x, y: PLOT_HEIGHT + 18, "text-anchor": anchor }, dayName(days[at].day));
  const middle = Math.floor(days.length / 2);
  const dayMarks = [
    dayMark(0, 0, "start"),
    dayMark(middle, `${(middle + 0.5) * step}%`, "middle"),
    dayMark(days.length - 1, "100%", "end"),
  ];
  const name = `${label} by day and model, from ${dayName(report.firstDay)} to ${dayName(report.lastDay)}`;
  const plot = svg(
    "svg",
    { role: "img", "aria-label": name, height: PLOT_HEIGHT + 24 },
    [0, 0.5, 1].map(gridLine),
    columns,
    dayMarks,
  );
  point(days.findLast((day) => day.total));
  return h("figure", { class: "chart" }, plot, readout);
}

/** To a figure whose half is round too. */
function roundedUp(value) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * [1, 2, 3, 4, 6, 8, 10].find((multiple) => multiple * magnitude >= value);
}
