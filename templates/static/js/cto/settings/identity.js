import { actionForm } from "../../core/widgets.js";
import { identityFields } from "../identity-fields.js";

export function identitySection(seat) {
  const fields = identityFields(seat.identity);
  const action = async () => {
    const patch = fields.changes();
    if (!Object.keys(patch).length) return "Nothing has changed.";
    await seat.update(patch);
    fields.follow(seat.identity);
    return "Saved.";
  };
  return {
    content: actionForm({ label: "Save identity", action, disabled: !seat.canWrite }, fields.name, fields.character),
    refresh: () => fields.follow(seat.identity),
  };
}
