import { h } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { icon } from "../core/icons.js";
import { fold, hint } from "../core/widgets.js";
import { link } from "../cto/links.js";
import { revealed } from "./cards/call-detail.js";

const CAPTIONS = {
  verdict: "The server’s report to the CTO",
  landing: "The server’s report to the CTO",
  red_base: "The server’s report to the CTO",
  environment: "The server’s report to the CTO",
  plan: "The server’s report to the CTO",
  review_findings: "From the reviewer, passed on to the worker by the server",
  failed_checks: "The server’s report to the worker",
  github_feedback: "From GitHub, passed on to the worker by the server",
  bus: "Delivered by the bus",
  bus_reply: "Delivered by the bus",
};
// The server quotes whatever others wrote, so only its own words can begin a line of a verdict.
const [CHAT, CHANGED_TESTS] = [/^sessionId ([\da-f-]{36}),/m, /^Tests that it changed: /m];

export const isReport = ({ origin }) => origin in CAPTIONS;

/** What the server found or passed on: a headline, and all that the model was told in a fold. */
export function reportView({ origin, text }, label, proofUrl) {
  const verdict = ["verdict", "landing", "plan"].includes(origin) ? text : "";
  const sessionId = verdict.match(CHAT)?.[1];
  const isMail = origin === "github_feedback" || (origin.startsWith("bus") && !text.startsWith("No answer"));
  const report = fold(
    [
      icon(/^(Verified|Landed|Plan done)/.test(verdict) ? "check" : isMail ? "mail" : "alert"),
      h("span", {}, withCode(revealed(text.split("\n")[0]))),
      CHANGED_TESTS.test(verdict) && h("span", { class: "tag caution" }, "Changed tests"),
      label,
    ],
    h("div", { class: "spread" }, hint(CAPTIONS[origin]), sessionId && link(proofUrl(sessionId), "See the proof")),
    h("pre", { class: "plain", tabIndex: 0 }, revealed(text)),
  );
  report.classList.add("report");
  return report;
}
