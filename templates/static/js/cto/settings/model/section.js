import { boot } from "../../../core/boot.js";
import { fill, h } from "../../../core/dom.js";
import { icon } from "../../../core/icons.js";
import { block, loading } from "../../../core/widgets.js";
import { agentsBlock } from "./agents.js";
import { credentialsBlock } from "./credentials.js";
import { fallbackBlock } from "./fallback.js";
import { ModelPicker } from "./picker.js";

/** What is ready comes first. With nothing ready there is no picker, so the ways to get a model come first. */
export function modelSection(seat) {
  const picker = new ModelPicker(seat);
  const fallback = fallbackBlock(seat);
  const lead = h("div", {}, loading("Looking for models"));
  // A model that has just become ready may let the opening turn run.
  const afterSetup = () => (seat.canWrite ? seat.wake() : seat.refresh());
  const credentials = credentialsBlock(afterSetup);
  const agents = agentsBlock(afterSetup);
  let reads = 0;

  async function refreshOffers() {
    const read = ++reads;
    const [offers, named] = await Promise.all([seat.offers(), seat.call("models.getFallback")]);
    if (read !== reads) return;
    const anyReady = offers.some((offer) => !offer.problem);
    fill(lead, !anyReady && firstModel());
    lead.hidden = anyReady;
    picker.element.hidden = !anyReady;
    picker.offers = offers;
    fallback.show(offers, named.fallback);
    credentials.showOffers(offers);
  }

  return {
    content: [lead, picker.element, fallback.element, credentials.element, agents.element, permissions()],
    refresh: () => Promise.all([refreshOffers(), credentials.refresh(), agents.refresh()]),
  };
}

function firstModel() {
  const ways = boot.user.isAdmin
    ? "Any one of these is enough: a key, a local server’s address, or an agent program that is logged in."
    : "An admin can save a key or a local server’s address.";
  return [h("h3", { class: "headline" }, "Connect a model"), h("p", { class: "hint" }, ways)];
}

/** The server fixes the CTO's preset, so there is nothing to choose. */
function permissions() {
  const meaning =
    "The CTO reads and runs commands without asking, in a sandbox where the project is read-only. Changes are made " +
    "by workers, and what is sent or destroyed waits for a yes. Walls shows whether this machine has the sandbox.";
  const preset = h("p", { class: "preset" }, icon("shield"), h("strong", {}, "Full auto"));
  return block("Permissions", null, preset, h("p", { class: "hint" }, meaning));
}
