import { rowButton } from "../account/parts.js";
import { fill, h } from "../core/dom.js";
import { asArguments } from "../core/field-errors.js";
import { shortTime } from "../core/format.js";
import { withoutMarkdown } from "../core/plain-text.js";
import { Outcome, actionForm, button, field, openModal, select } from "../core/widgets.js";
import { conflictNotice, isEditConflict } from "../cto/conflict.js";
import { tag } from "../work/labels.js";
import { Rows, intro, meta, row, runner } from "./parts.js";

const ABOUT = "What must not be dropped. P0 and P1 are in the CTO’s prompt, and an overdue loop rises in priority.";
const PRIORITIES = { P0: "P0: now", P1: "P1: this week", P2: "P2: this month", P3: "P3: some day" };
const TONES = { P0: "bad", P1: "caution" };
const NO_DATE = "With no date, a P0 is overdue after 3 days, a P1 after 7, a P2 after 21, and a P3 never.";
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export function loopsPanel({ seat, change, refresh }) {
  const outcome = new Outcome();
  const closed = h("input", { type: "checkbox", onchange: refresh });
  const run = runner(change, outcome);

  function draw(loop) {
    const { id, title, priority, owner, due, overdue, addedBy, byAgent, closedAt, resolution } = loop;
    const facts = meta(
      tag(priority, TONES[priority]),
      overdue && tag("Overdue", "bad"),
      owner && `Owner: ${owner}`,
      due && `Due ${day.format(new Date(due))}`,
      closedAt ? `Closed ${shortTime(closedAt)}` : `Added by ${byAgent ? `an agent, for ${addedBy}` : addedBy}`,
      resolution && h("span", {}, withoutMarkdown(resolution)),
    );
    const controls = closedAt
      ? rowButton("Reopen", title, () => run("cto.updateOpenLoop", { id, reopen: true }, `Reopened: ${title}`))
      : [
          rowButton("Edit", title, () => openForm(change, loop)),
          rowButton("Close", title, () => run("cto.closeOpenLoop", { id }, `Closed: ${title}`)),
        ];
    return row(title, facts, seat.canWrite && controls);
  }

  const rows = new Rows({ label: "Loops", empty: "Nothing here.", draw, refresh });
  const add = seat.canWrite && button("Add a loop", () => openForm(change), "primary");
  return {
    content: [intro(ABOUT, h("label", { class: "check" }, closed, "Closed"), add), outcome.element, rows.element],
    read: () => seat.call("cto.listOpenLoops", { closed: closed.checked, limit: rows.limit }),
    show: ({ loops, total }) => rows.show(loops, total),
  };
}

function openForm(change, loop = {}) {
  const inputs = {
    title: h("input", { required: true, maxLength: 200, dir: "auto", value: loop.title }),
    priority: select(PRIORITIES, loop.priority ?? "P2"),
    owner: h("input", { maxLength: 200, value: loop.owner }),
    due: h("input", { type: "date", value: loop.due }),
  };
  asArguments(inputs);
  const conflict = h("div");
  let overrules = false;

  function offerChoice(error, close) {
    if (!isEditConflict(error)) throw error;
    const replace = () => {
      overrules = true;
      conflict.closest("form").requestSubmit();
    };
    fill(conflict, conflictNotice(error.message, [["Replace it with mine", replace], ["Discard mine", () => close()]]));
    return "Nothing was saved.";
  }

  function save() {
    const given = Object.entries(inputs).map(([name, input]) => [name, input.value || null]);
    const edited = Object.fromEntries(given.filter(([name, value]) => value !== (loop[name] ?? null)));
    const base = overrules ? {} : Object.fromEntries(Object.keys(edited).map((name) => [name, loop[name] ?? null]));
    return loop.id ? change("cto.updateOpenLoop", { id: loop.id, ...edited, base }) : change("cto.addOpenLoop", edited);
  }
  openModal(loop.id ? "Edit the loop" : "Add a loop", (close) =>
    actionForm(
      { label: loop.id ? "Save" : "Add", action: () => save().then(close, (error) => offerChoice(error, close)) },
      conflict,
      field("Title", inputs.title),
      h("div", { class: "field-row" }, field("Priority", inputs.priority), field("Owner (optional)", inputs.owner)),
      field("Due (optional)", inputs.due, NO_DATE),
    ),
  );
}
