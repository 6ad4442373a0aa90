import { actionForm } from "../../core/widgets.js";
import { identityFields } from "../identity-fields.js";

export function identitySection(seat) {
  const fields = identityFields();
  let shown = null;
  const current = () => JSON.stringify(fields.read());
  const action = async () => {
    const saving = current();
    await seat.update(fields.read());
    shown = saving;
    return "Saved.";
  };
  return {
    content: actionForm({ label: "Save identity", action, disabled: !seat.canWrite }, fields.name, fields.character),
    refresh() {
      if (shown !== null && shown !== current()) return;
      fields.write(seat.identity);
      shown = current();
    },
  };
}
