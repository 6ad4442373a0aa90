import { h } from "../../../core/dom.js";
import { compact } from "../../../core/format.js";
import { costOf, tokensOf } from "./figures.js";

/** Totals, each with a `name`. Rows with a `color` are the chart's legend too. */
export function usageTable(heading, rows) {
  const line = (row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, row.color && h("span", { class: `swatch ${row.color}` }), row.name),
      h("td", { title: tokensOf(row).toLocaleString() }, compact(tokensOf(row))),
      h("td", { class: row.costUsd === null ? "hint" : null }, costOf(row)),
    );
  const head = h(
    "tr",
    {},
    [heading, "Tokens", "Cost"].map((title) => h("th", { scope: "col" }, title)),
  );
  const props = { class: "usage-table", "aria-label": `Usage by ${heading.toLowerCase()}` };
  return h("table", props, h("thead", {}, head), h("tbody", {}, rows.map(line)));
}
