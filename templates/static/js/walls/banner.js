import { h } from "../core/dom.js";
import { button, callout } from "../core/widgets.js";
import { noSandboxBanner } from "./no-sandbox.js";

/** Why agents can do less than people would expect. */
export function wallsBanner({ frozen, sandbox }, openSettings, refresh) {
  const banner = (title, reason) => {
    const words = h("div", {}, h("strong", {}, title), h("p", { class: "hint" }, reason));
    return callout("warning cap-banner", words, h("div", { class: "actions" }, button("See walls", openSettings, "small")));
  };
  if (frozen) return banner("Everything outward is frozen", "Nothing is sent or pushed until an owner lifts it.");
  return noSandboxBanner(sandbox, refresh);
}
