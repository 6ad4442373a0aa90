import { fill, h } from "../../core/dom.js";
import { actionForm } from "../../core/widgets.js";
import { conflictNotice, isEditConflict } from "../conflict.js";
import { identityFields } from "../identity-fields.js";

export function identitySection(seat) {
  const fields = identityFields(seat.identity);
  const conflict = h("div");
  const offerChoice = async (error) => {
    await seat.refresh();
    const theirs = seat.identity;
    const choose = (discard) => () => {
      fields.rebase(theirs, { discard });
      if (!discard) conflict.closest("form").requestSubmit();
      fill(conflict);
    };
    const choices = [
      ["Replace it with mine", choose(false)],
      ["Discard mine", choose(true)],
    ];
    fill(conflict, conflictNotice(error.message, choices));
    return "Nothing was saved.";
  };
  const action = async () => {
    const patch = fields.changes();
    if (!Object.keys(patch).length) return "Nothing has changed.";
    try {
      await seat.update(patch, fields.base());
    } catch (error) {
      if (isEditConflict(error)) return offerChoice(error);
      throw error;
    }
    fill(conflict);
    fields.follow(seat.identity);
    return "Saved.";
  };
  return {
    content: actionForm(
      { label: "Save identity", action, disabled: !seat.canWrite },
      fields.name,
      fields.character,
      fields.constraints,
      conflict,
    ),
    refresh: () => fields.follow(seat.identity),
  };
}
