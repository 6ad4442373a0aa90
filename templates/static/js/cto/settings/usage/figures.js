// Sums over a usage report. A cost is that of the requests with a known price, and null where there are none.

import { compact, cost } from "../../../core/format.js";

const DAY_MS = 86_400_000;
const COLORS = 6;
// The report's days are already those of the project's time zone, so no zone may shift them.
const dayFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export const tokensOf = (row) => row.inputTokens + row.outputTokens;

export const costOf = ({ costUsd, unpricedRequests }) =>
  `${costUsd !== null && unpricedRequests ? "≥ " : ""}${cost(costUsd)}`;

export const MEASURES = {
  cost: { label: "Cost", valueOf: (row) => row.costUsd ?? 0, mark: cost, describe: costOf },
  tokens: { label: "Tokens", valueOf: tokensOf, mark: compact, describe: (row) => compact(tokensOf(row)) },
};

export const dayName = (day) => dayFormat.format(Date.parse(day));

export function daysOf({ firstDay, lastDay }) {
  const length = (Date.parse(lastDay) - Date.parse(firstDay)) / DAY_MS + 1;
  return Array.from({ length }, (_, at) => new Date(Date.parse(firstDay) + at * DAY_MS).toISOString().slice(0, 10));
}

export function sumBy(rows, key) {
  const add = (sum, row) => ({
    [key]: row[key],
    inputTokens: sum.inputTokens + row.inputTokens,
    outputTokens: sum.outputTokens + row.outputTokens,
    costUsd: sum.costUsd === null ? row.costUsd : sum.costUsd + (row.costUsd ?? 0),
    unpricedRequests: sum.unpricedRequests + row.unpricedRequests,
  });
  const values = [...new Set(rows.map((row) => row[key]))];
  return values.map((value) => rows.filter((row) => row[key] === value).reduce(add));
}

/** Each model's total, the most used first. Those beyond the palette share its last color. */
export function modelsOf(byDay) {
  return sumBy(byDay, "model")
    .sort((a, b) => tokensOf(b) - tokensOf(a))
    .map((row, at) => ({ ...row, name: row.model, color: `series-${Math.min(at + 1, COLORS)}` }));
}
