import { boot } from "../core/boot.js";
import { h } from "../core/dom.js";
import { withCode } from "../core/format.js";
import { Outcome, button, callout } from "../core/widgets.js";

/** What to do when no turn can start. */
export function modelBanner(seat, openModelSettings) {
  const outcome = new Outcome();
  const check = async () => {
    await seat.wake();
    return (await seat.call("cto.getModelStatus")).problem ? "Still not ready." : "";
  };
  const ways = h(
    "ul",
    {},
    boot.user.hasLogins && h("li", {}, "Log in to Claude Code, Codex or another agent on the server, or"),
    h("li", {}, boot.user.hasLogins ? "save" : "Save", " an Anthropic or OpenAI key, or"),
    h("li", {}, "point at a local server such as Ollama, llama.cpp or vLLM."),
  );
  return callout(
    "warning model-banner",
    h("strong", {}, "The CTO needs a model to answer"),
    ways,
    h(
      "p",
      { class: "hint" },
      withCode(seat.modelStatus.problem),
      !boot.user.isAdmin && " Only an admin can save keys and addresses.",
    ),
    seat.canWrite &&
      h(
        "div",
        { class: "actions" },
        button("Open model settings", openModelSettings, "primary"),
        button("Check again", () => outcome.of(check)),
        outcome.element,
      ),
  );
}
