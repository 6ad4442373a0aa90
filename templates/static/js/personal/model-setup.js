// The ways to get a model, for a server that may have no project whose settings would offer them.

import { boot } from "../core/boot.js";
import { h, region } from "../core/dom.js";
import { Outcome, button, callout, hint, openSheet } from "../core/widgets.js";
import { agentsBlock } from "../cto/settings/model/agents.js";
import { credentialsBlock } from "../cto/settings/model/credentials.js";

export function openModelSetup(catalog) {
  async function refreshOffers() {
    await catalog.refresh();
    credentials.showOffers(catalog.value ?? []);
  }

  const credentials = credentialsBlock(refreshOffers);
  const agents = agentsBlock(refreshOffers);
  const outcome = new Outcome();
  const lead = hint("Each chat chooses among the models that are ready, in its message box.");
  openSheet("Models", lead, outcome.element, credentials.element, agents.element);
  Promise.all([refreshOffers(), credentials.refresh(), agents.refresh()]).catch((error) => outcome.fail(error));
}

/** Empty while there is a model to choose. */
export function modelNotice(catalog, signal) {
  const notice = region("div", { class: "model-notice" });
  const ways = boot.user.isAdmin
    ? "Save a key or a local server’s address, or log in to an agent program on the server."
    : "An admin can save a key or a local server’s address.";
  const warning = (title, words, wayOut) =>
    callout("warning", h("strong", {}, title), h("p", {}, words), h("div", { class: "actions" }, wayOut));

  function draw() {
    const failure = !catalog.value && catalog.error?.message;
    const noneReady = Boolean(catalog.value) && !catalog.readyOffers.length;
    notice.show([failure, noneReady, catalog.localProblem], () => {
      if (failure) return warning("The models didn’t load", failure, button("Try again", () => catalog.refresh()));
      const setUp = button("Connect a model", () => openModelSetup(catalog), "primary");
      return noneReady && warning("No model is ready to answer", catalog.localProblem ?? ways, setUp);
    });
  }

  catalog.addEventListener("change", draw, { signal });
  draw();
  return notice.element;
}
