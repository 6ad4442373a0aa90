import { revealed } from "../chat/cards/call-detail.js";
import { h } from "../core/dom.js";
import { kindOf } from "./kinds.js";

/** All that leaves, as plain text. `from` is the server's email address, if it is known. */
export function payloadView(request, from) {
  const { rows, body } = kindOf(request);
  const lines = Object.entries(rows(request.payload, from)).filter(([, value]) => value);
  return h(
    "div",
    { class: "call payload" },
    h(
      "dl",
      {},
      lines.map(([name, value]) => [h("dt", {}, name), h("dd", {}, revealed(value))]),
    ),
    request.payload[body] && h("p", { class: "card-text", dir: "auto" }, revealed(request.payload[body])),
  );
}
