import { fill, h, keepingFocus } from "../../../core/dom.js";
import { effortName, modelName, tokens, withCode } from "../../../core/format.js";
import { radioGroup } from "../../../core/radio-group.js";
import { actionForm, callout, field } from "../../../core/widgets.js";

const UNLISTED = "";

const keyOf = ({ provider, vendor }) => `${provider} ${vendor}`;

/** The choice of a model: first where it comes from, among the offers that are ready, then which one and how. */
export class ModelPicker {
  #seat;
  #offers = [];
  #sources = null;
  #sourceBox = h("div", { tabIndex: -1, onchange: () => this.#drawModels() });
  #missing = h("p", { class: "hint" });
  #problem = h("div");
  #model = h("select", { onchange: () => this.#drawOptions(this.#effort.value) });
  #about = h("span");
  #typed = h("input", { "data-argument": "model", spellcheck: false, autocapitalize: "off", maxLength: 180 });
  #typedField = field("Model name", this.#typed, "Exactly as its provider spells it.");
  #effort = h("select");
  #effortField = field("Reasoning effort", this.#effort);
  #fast = h("input", { type: "checkbox" });
  #fastField = h(
    "label",
    { class: "check" },
    this.#fast,
    "Fast",
    h("span", { class: "hint" }, "Quicker, at a higher price"),
  );
  #edited = false;
  #drawn = null;

  constructor(seat) {
    this.#seat = seat;
    this.element = actionForm(
      { label: "Save model", action: () => this.#save(), disabled: !seat.canWrite },
      h("div", { class: "field" }, h("h3", {}, "Answers come from"), this.#sourceBox, this.#missing),
      this.#problem,
      h("div", { class: "field-row" }, field("Model", this.#model, this.#about), this.#effortField),
      this.#typedField,
      this.#fastField,
    );
    this.element.hidden = true;
    this.element.addEventListener("input", () => (this.#edited = true));
    seat.addEventListener("model-status", () => this.#draw());
  }

  set offers(offers) {
    this.#offers = offers;
    this.#draw();
  }

  get #saved() {
    return this.#seat.identity.modelPreferences;
  }

  /** An agent that takes any vendor's models lists them all under its own offer. */
  get #offerInUse() {
    const ofRuntime = this.#offers.filter((offer) => offer.provider === this.#saved.provider);
    const exact = ofRuntime.find((offer) => this.#saved.model.startsWith(`${offer.vendor}/`));
    return exact ?? ofRuntime.find((offer) => offer.vendor === offer.provider);
  }

  get #offer() {
    return this.#offers.find((offer) => keyOf(offer) === this.#sources?.read()) ?? this.#offerInUse;
  }

  /** Only on a real change, since drawing closes a list that is open. */
  #draw() {
    const now = JSON.stringify([this.#offers, this.#saved, this.#seat.modelStatus]);
    if (!this.#offers.length || now === this.#drawn) return;
    this.#drawn = now;
    const chosen = this.#edited ? this.#offer : this.#offerInUse;
    const listed = this.#offers.filter((offer) => !offer.problem || [chosen, this.#offerInUse].includes(offer));
    this.#sources = radioGroup(
      "Answers come from",
      "sources",
      listed.map((offer) => [keyOf(offer), this.#tile(offer)]),
    );
    this.#sources.write(keyOf(chosen));
    keepingFocus(this.#sourceBox, () => fill(this.#sourceBox, this.#sources.element));
    this.#drawMissing(listed);
    if (this.#edited) return;
    this.#fast.checked = this.#saved.fastMode;
    this.#drawModels();
  }

  /** An agent that runs on the server's keys is set up, even with no login of its own. */
  #drawMissing(listed) {
    const covered = (offer) =>
      listed.some((each) => (offer.provider === "api" ? each === offer : each.provider === offer.provider));
    const labels = this.#offers.filter((offer) => !covered(offer)).map((offer) => offer.label);
    this.#missing.hidden = !labels.length;
    this.#missing.textContent = `Not set up yet: ${labels.join(", ")}. The steps are below.`;
  }

  #tile(offer) {
    const inUse = offer === this.#offerInUse;
    const problem = inUse ? this.#seat.modelStatus.problem : offer.problem;
    const state = problem ? "Not ready" : inUse ? `In use: ${modelName(this.#saved.model)}` : "Ready";
    return [h("strong", {}, offer.label), h("span", { class: `readiness ${problem ? "" : "ready"}` }, state)];
  }

  #drawModels() {
    const offer = this.#offer;
    const inUse = offer === this.#offerInUse;
    const models = new Set([...offer.models.map((info) => info.model), ...(inUse ? [this.#saved.model] : [])]);
    const options = [...models].map((value) => h("option", { value }, modelName(value)));
    fill(this.#model, options, h("option", { value: UNLISTED }, "Another model…"));
    if (inUse) this.#model.value = this.#saved.model;
    const problem = inUse ? this.#seat.modelStatus.problem : offer.problem;
    fill(this.#problem, problem && callout("warning", h("p", {}, withCode(problem))));
    this.#problem.hidden = !problem;
    this.#drawOptions(this.#saved.reasoningEffort);
  }

  #drawOptions(wantedEffort) {
    const known = [...this.#offer.models, this.#offer === this.#offerInUse && this.#seat.modelStatus.info];
    const info = known.find((each) => each?.model === this.#model.value);
    const efforts = info?.reasoningEfforts ?? [];
    const options = efforts.map((value) => h("option", { value }, effortName(value)));
    fill(this.#effort, h("option", { value: "" }, "The model’s default"), options);
    this.#effort.value = efforts.includes(wantedEffort) ? wantedEffort : "";
    this.#typed.required = this.#model.value === UNLISTED;
    this.#typedField.hidden = !this.#typed.required;
    this.#effortField.hidden = !efforts.length;
    this.#fastField.hidden = !info?.supportsFastMode;
    this.#about.textContent = info ? `Context window: ${tokens(info.contextWindow)}` : "";
  }

  async #save() {
    const { provider, vendor } = this.#offer;
    await this.#seat.chooseModel({
      provider,
      model: this.#model.value || `${vendor}/${this.#typed.value.trim()}`,
      reasoningEffort: this.#effort.value || null,
      fastMode: this.#fast.checked && !this.#fastField.hidden,
    });
    [this.#edited, this.#drawn] = [false, null];
    this.#draw();
    return "Saved. The next turn uses it, with the same thread and memory.";
  }
}
