import { h } from "../core/dom.js";
import { actionForm, field, fold, hint } from "../core/widgets.js";

const ADVICE = "It runs in the lane’s sandbox, and must serve the app on $PORT. It is the same for all lanes.";

/**
 * Returns the project's run command: as a form for an owner, and as text for anyone else.
 * @param {Api.Result<"previews.get">} state
 * @param {((runCommand: string) => Promise<void>) | null} save Null for someone who may not change it.
 */
export function commandView({ runCommand, suggestedCommand }, save) {
  if (!save && !runCommand) return hint("This project has no run command yet. An owner can set one here.");
  if (!save) return hint("The run command is ", h("code", {}, runCommand));
  const input = h("input", {
    class: "mono",
    value: runCommand || suggestedCommand || "",
    placeholder: "npm run dev -- --port $PORT",
    maxLength: 4000,
    autocapitalize: "off",
    autocomplete: "off",
    spellcheck: false,
  });
  const advice = suggestedCommand ? `This one is suggested from the lane’s files. ${ADVICE}` : ADVICE;
  const form = actionForm({ label: "Save", action: () => save(input.value) }, field("Run command", input, advice));
  return runCommand ? fold(h("span", {}, "Run command: ", h("code", {}, runCommand)), form) : form;
}
