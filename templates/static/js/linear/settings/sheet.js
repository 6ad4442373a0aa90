import { h, region } from "../../core/dom.js";
import { openSheet } from "../../core/widgets.js";
import { troubles } from "../labels.js";
import { Reading } from "../reading.js";
import { connectionBlock, keyBlock } from "./connection.js";
import { oauthBlock } from "./oauth.js";
import { rulesBlock } from "./rules.js";

/** Each block gives its `element`, and a `show()` for when the connection or the settings have been read. */
export function openLinearSettings({ seat, socket, signal: pageSignal }, connection) {
  const life = new AbortController();
  const { signal } = life;
  const settings = new Reading(seat, "cto.getLinearSettings");
  const readAgain = () => Promise.all([settings.refresh(), connection.refresh()]);
  const context = { seat, connection, settings, signal };
  const makers = seat.isOwner ? [connectionBlock, keyBlock, oauthBlock, rulesBlock] : [connectionBlock, rulesBlock];
  const blocks = makers.map((make) => make(context));
  const failure = region("div", { class: "stack" });
  const body = h("div", { class: "stack", hidden: true }, blocks.map((each) => each.element));

  function draw() {
    const error = settings.error ?? connection.error;
    failure.show(error?.message, () => troubles({ error }, readAgain));
    body.hidden = !settings.value;
    if (settings.value) for (const each of blocks) each.show?.();
  }

  const readOnly = !seat.isOwner && h("p", { class: "read-only" }, "You can read these settings. An owner can change them.");
  const dialog = openSheet("Linear settings", readOnly, failure.element, body);
  dialog.classList.add("work-settings", "linear-settings");
  dialog.addEventListener("close", () => life.abort());
  pageSignal.addEventListener("abort", () => dialog.close(), { signal });
  for (const reading of [settings, connection]) reading.addEventListener("change", draw, { signal });
  settings.follow({ socket, signal });
}
