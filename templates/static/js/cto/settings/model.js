import { boot } from "../../core/boot.js";
import { fill, h } from "../../core/dom.js";
import { modelName, tokens, withCode } from "../../core/format.js";
import { icon } from "../../core/icons.js";
import { actionForm, field } from "../../core/widgets.js";
import { credentialsFold } from "./credentials.js";

const EFFORTS = { minimal: "Minimal", low: "Low", medium: "Medium", high: "High", xhigh: "Extra high", max: "Maximum" };

/** An option's value. A model left without its name stands for one that is typed in. */
const keyOf = (provider, model) => `${provider} ${model}`;

export function modelSection(seat) {
  const picker = h("select", { onchange: () => drawOptions() }, h("option", { value: "" }, "Loading…"));
  const typed = h("input", { spellcheck: false, autocapitalize: "off", maxLength: 180 });
  const effort = h("select");
  const fast = h("input", { type: "checkbox" });
  const about = h("span");
  const typedField = field("Model name", typed, "Exactly as its provider spells it.");
  const effortField = field("Reasoning effort", effort);
  const fastField = h(
    "label",
    { class: "check" },
    fast,
    "Fast",
    h("span", { class: "hint" }, "Quicker answers at a higher price"),
  );
  const readiness = h("ul", { class: "offers", "aria-label": "Providers" });
  const credentials = boot.user.isAdmin ? credentialsFold(() => (seat.canWrite ? seat.wake() : seat.refresh())) : null;
  let offers = [];
  let edited = false;
  let drawn = null;
  typedField.hidden = effortField.hidden = fastField.hidden = true;

  function chosen() {
    const [, provider, model] = picker.value.match(/^(\S+) (.*)$/);
    const offer = offers.find((each) => each.provider === provider && model.startsWith(`${each.vendor}/`));
    const inUse = seat.modelStatus.info?.model === model ? seat.modelStatus.info : null;
    const info = offer?.models.find((each) => each.model === model) ?? inUse;
    return { provider, model, offer, info, unlisted: !modelName(model) };
  }

  function drawPicker() {
    const { provider, model, reasoningEffort, fastMode } = seat.identity.modelPreferences;
    const group = (offer) => {
      const models = new Set(offer.models.map((info) => info.model));
      if (offer.provider === provider && model.startsWith(`${offer.vendor}/`)) models.add(model);
      return h(
        "optgroup",
        { label: offer.problem ? `${offer.label} (not ready)` : offer.label },
        [...models].map((each) =>
          h("option", { value: keyOf(offer.provider, each) }, `${modelName(each)} · ${offer.label}`),
        ),
        h("option", { value: keyOf(offer.provider, `${offer.vendor}/`) }, `Another model · ${offer.label}`),
      );
    };
    fill(picker, offers.map(group));
    picker.value = keyOf(provider, model);
    fast.checked = fastMode;
    drawOptions(reasoningEffort);
  }

  function drawOptions(wantedEffort = effort.value) {
    const { offer, info, unlisted } = chosen();
    const efforts = info?.reasoningEfforts ?? [];
    const options = efforts.map((value) => h("option", { value }, EFFORTS[value] ?? value));
    fill(effort, h("option", { value: "" }, "The model’s default"), options);
    effort.value = efforts.includes(wantedEffort) ? wantedEffort : "";
    typedField.hidden = !unlisted;
    typed.required = unlisted;
    effortField.hidden = !efforts.length;
    fastField.hidden = !info?.supportsFastMode;
    const size = info ? `Context window: ${tokens(info.contextWindow)}. ` : "";
    about.textContent = `${offer?.problem ? "Not ready yet. " : size}The thread and memory carry over. A running turn finishes first.`;
  }

  /** Only on a real change, since drawing closes a list that is open. */
  function draw() {
    const now = JSON.stringify([offers, seat.identity.modelPreferences, seat.modelStatus.info]);
    if (!offers.length || now === drawn) return;
    fill(readiness, offers.map(offerRow));
    if (edited) return;
    drawn = now;
    drawPicker();
  }

  async function action() {
    if (!picker.value) return "The list of models is still loading.";
    const { provider, model, unlisted } = chosen();
    await seat.chooseModel({
      provider,
      model: unlisted ? model + typed.value.trim() : model,
      reasoningEffort: effort.value || null,
      fastMode: fast.checked && !fastField.hidden,
    });
    edited = false;
    draw();
    return "Saved. The next turn uses it.";
  }

  const controls = [field("Answers come from", picker, about), typedField, effortField, fastField];
  const form = actionForm({ label: "Save model", action, disabled: !seat.canWrite }, controls);
  form.addEventListener("input", () => (edited = true));
  seat.addEventListener("model-status", draw);
  if (credentials) credentials.element.open = Boolean(seat.modelStatus.problem);

  let reads = 0;
  return {
    content: [form, readiness, credentials?.element],
    async refresh() {
      const read = ++reads;
      const [latest] = await Promise.all([seat.offers(), credentials?.refresh()]);
      if (read !== reads) return;
      offers = latest;
      draw();
    },
  };
}

function offerRow({ label, problem }) {
  return h(
    "li",
    { class: problem ? "" : "ready" },
    icon(problem ? "minus" : "check"),
    h("strong", {}, label),
    h("span", { class: "offer-state" }, problem ? "Not ready" : "Ready"),
    problem && h("p", { class: "hint" }, withCode(problem)),
  );
}
