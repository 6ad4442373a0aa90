import { h } from "./dom.js";

const CLOCK = { hour: "numeric", minute: "2-digit" };
const today = new Intl.DateTimeFormat(undefined, CLOCK);
const thisYear = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...CLOCK });
const full = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function shortTime(timestamp) {
  const [date, now] = [new Date(timestamp), new Date()];
  if (Number.isNaN(date.getTime())) return timestamp;
  if (date.toDateString() === now.toDateString()) return today.format(date);
  return (date.getFullYear() === now.getFullYear() ? thisYear : full).format(date);
}

export function timeElement(timestamp) {
  const date = new Date(timestamp);
  const title = Number.isNaN(date.getTime()) ? null : full.format(date);
  return h("time", { dateTime: timestamp, title }, shortTime(timestamp));
}

export const tokens = (count) => `${count.toLocaleString()} tokens`;

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 }).format;

export function fileSize(bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

/** Rounded, but never down to nothing or up to all. */
export function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;
}

/** An unknown price is never shown as zero, and neither is a small one. */
export function cost(usd) {
  if (usd === null) return "unknown";
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return `$${usd.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: usd < 0.01 ? 4 : 2 })}`;
}

/** A model's name without its vendor. */
export const modelName = (model) => model.slice(model.indexOf("/") + 1);

const EFFORTS = { minimal: "Minimal", low: "Low", medium: "Medium", high: "High", xhigh: "Extra high", max: "Maximum" };

export const effortName = (effort) => EFFORTS[effort] ?? effort;

/** The server's messages quote commands in backticks. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
