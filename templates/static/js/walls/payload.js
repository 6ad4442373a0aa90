import { revealed } from "../chat/cards/call-detail.js";
import { h } from "../core/dom.js";
import { proposalView } from "../plans/proposal.js";

/** All that leaves, as plain text. `from` is the server's email address, if it is known. */
export function payloadView(request, from) {
  if (request.kind === "plan") return proposalView(request.payload);
  const { rows, body } = request.card;
  const lines = request.kind === "email" && from ? [{ label: "From", text: from }, ...rows] : rows;
  return h(
    "div",
    { class: "call payload" },
    h(
      "dl",
      {},
      lines.map(({ label, text }) => [h("dt", {}, label), h("dd", {}, revealed(text))]),
    ),
    request.payload[body] && h("p", { class: "card-text", dir: "auto" }, revealed(request.payload[body])),
  );
}
