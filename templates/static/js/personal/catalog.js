import { command } from "../core/api.js";
import { boot } from "../core/boot.js";
import { Latest } from "../core/latest.js";

/** The server's offers of models. */
export class Catalog extends Latest {
  constructor() {
    super(async () => {
      const { offers, localProblem } = await command("personalChats.modelCatalog");
      this.localProblem = localProblem;
      return offers;
    });
  }

  get readyOffers() {
    return this.value?.filter((offer) => !offer.problem && offer.models.length) ?? [];
  }

  /** What is known of a model that is ready. */
  infoOf({ provider, model }) {
    return this.#readyModels.find((each) => each.provider === provider && each.model === model);
  }

  /** For someone who has yet to choose. Null if no model is ready. */
  get firstChoice() {
    const ready = this.#readyModels;
    const first = ready.find(({ model }) => model.startsWith(boot.preferredModelPrefix)) ?? ready[0];
    return first ? { provider: first.provider, model: first.model, reasoningEffort: null } : null;
  }

  get #readyModels() {
    return this.readyOffers.flatMap(({ provider, models }) => models.map((info) => ({ provider, ...info })));
  }
}
