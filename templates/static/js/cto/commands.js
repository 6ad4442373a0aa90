import { note } from "../chat/notes.js";
import { h } from "../core/dom.js";
import { modelName } from "../core/format.js";
import { replaceOffer } from "./memory/replace-offer.js";

const CATALOG_FRESH_MS = 15_000;

/** The `/` commands of the CTO's composer. */
export function threadCommands(seat, chat, openModelSettings) {
  let catalog = { at: -Infinity };

  function readyOffers() {
    if (Date.now() - catalog.at > CATALOG_FRESH_MS) catalog = { at: Date.now(), offers: seat.offers() };
    return catalog.offers.then((offers) => offers.filter((offer) => !offer.problem));
  }

  const isNamed = (info, name) => [info.model, modelName(info.model)].includes(name);

  /** The models whose name holds the text: exact matches first, and among equals those of the runtime in use. */
  async function modelsMatching(text) {
    const { provider } = seat.identity.modelPreferences;
    const rank = ({ offer, info }) => 2 * isNamed(info, text) + (offer.provider === provider);
    return (await readyOffers())
      .flatMap((offer) => offer.models.map((info) => ({ offer, info })))
      .filter(({ info }) => info.model.toLowerCase().includes(text.toLowerCase()))
      .sort((a, b) => rank(b) - rank(a));
  }

  async function switchTo({ offer, info }) {
    const { reasoningEffort, fastMode } = seat.identity.modelPreferences;
    await seat.chooseModel({
      provider: offer.provider,
      model: info.model,
      reasoningEffort: info.reasoningEfforts.includes(reasoningEffort) ? reasoningEffort : null,
      fastMode: fastMode && info.supportsFastMode,
    });
    return `The next turn uses ${modelName(info.model)}.`;
  }

  return [
    {
      name: "compact",
      description: "Save to memory and clear the model’s context",
      async run() {
        await seat.call("chat.compact", { sessionId: seat.state.sessionId });
        return "Compacting, once no answer is running. The messages stay in the thread.";
      },
    },
    {
      name: "model",
      argument: "[name]",
      description: "Switch the model",
      async complete(text) {
        const matches = await modelsMatching(text);
        return matches.map((match) => ({
          label: match.info.model,
          detail: match.offer.label,
          run: () => switchTo(match),
        }));
      },
      async run(text) {
        if (!text) return openModelSettings();
        const matches = await modelsMatching(text);
        if (matches.length === 1 || (matches.length && isNamed(matches[0].info, text))) return switchTo(matches[0]);
        const problem = matches.length ? "Several models match" : "No model that is ready matches";
        throw new Error(`${problem} “${text}”. Send /model alone to see them all.`);
      },
    },
    {
      name: "remember",
      argument: "<fact>",
      needsArgument: true,
      description: "Add a fact to memory",
      async run(fact) {
        const result = await seat.call("cto.saveMemory", { fact });
        const title = result.saved ? "Saved to memory" : "Memory already holds this";
        const words = h("p", { class: "card-text", dir: "auto" }, result.fact);
        chat.addNote(note("check", title, words, replaceOffer(seat, result)));
      },
    },
  ];
}
