import { h } from "../../core/dom.js";
import { timeElement } from "../../core/format.js";
import { messageLink } from "./message-link.js";

/** Who saved a fact or made a change, when, and from which message. */
export function attribution(seat, { via, author, at, place }) {
  const onBehalf = author ? ` for ${author}` : "";
  const who = {
    person: author ?? "A person",
    model: `${seat.identity.name}${onBehalf}`,
    agent: `An agent${onBehalf}`,
    file: "An edit of the file",
    import: author ? `An import by ${author}` : "An import",
    server: "The server",
  };
  const source = place && h("span", {}, messageLink(seat, place));
  return [h("span", {}, who[via]), timeElement(at), source];
}
