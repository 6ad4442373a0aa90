import { fill, h, keepingFocus } from "../core/dom.js";
import { shortTime, timeElement } from "../core/format.js";
import { icon } from "../core/icons.js";
import { Outcome, button, callout, field } from "../core/widgets.js";
import { kindOf } from "./kinds.js";
import { payloadView } from "./payload.js";

const MAY_BE_OWN = "If this repository is the project’s own, an owner can list it under Settings → Walls.";

/** An outward act that waits for a yes, or is on its way. */
export class DraftCard {
  element = h("div", { class: "card draft", role: "group", tabIndex: -1 });
  #seat;
  #request;
  #drawn;
  #editor = null;
  #outcome = new Outcome();
  #note = h("textarea", { rows: 1, dir: "auto", placeholder: "A word to the model" });

  constructor(seat) {
    this.#seat = seat;
  }

  show(request) {
    this.#request = request;
    const state = JSON.stringify([request, this.#seat.walls.frozen, this.#from]);
    if (state !== this.#drawn) this.#draw();
    this.#drawn = state;
  }

  get #from() {
    return this.#seat.walls.email.address;
  }

  #draw() {
    const request = this.#request;
    const { name, icon: iconName } = kindOf(request);
    const { status, askedFor, via, editedBy, decidedBy, createdAt, problem, alreadySent } = request;
    const held = status === "held";
    const title = held ? `${name}, waiting for a yes` : `${name}, being sent${decidedBy ? ` with ${decidedBy}’s yes` : ""}`;
    const author = via === "api" ? `Drafted by an outside agent of ${askedFor}` : `Drafted for ${askedFor}`;
    this.element.setAttribute("aria-label", `${name} draft`);
    const content = [
      h("div", { class: "card-title" }, icon(held ? iconName : "spinner"), h("strong", {}, title), timeElement(createdAt)),
      h("p", { class: "hint" }, author, editedBy && `, and edited by ${editedBy}`, ".", held && " Nothing has left."),
      held && alreadySent && callout("warning", repeatWarning(alreadySent)),
      held && problem && callout("danger", `Not sent. ${problem}`),
      (held && this.#editor) || [payloadView(request, this.#from), held && this.#decisions()],
    ];
    keepingFocus(this.element, () => fill(this.element, content));
  }

  #decisions() {
    if (!this.#seat.canWrite) return h("p", { class: "hint" }, "Waiting for a member to decide.");
    const { id, kind, payload, payloadHash, alreadySent, via } = this.#request;
    const { frozen } = this.#seat.walls;
    const decide = (decision) => () =>
      this.#outcome.of(() => this.#call("walls.decide", { id, payloadHash, decision, note: this.#note.value }));
    const approve = button(alreadySent ? "Approve and send again" : "Approve", decide("approve"), "primary");
    approve.disabled = frozen;
    const edit = kindOf(this.#request).editable && button("Edit", () => this.#edit());
    return [
      via === "chat" && field("Note (optional)", this.#note),
      h("div", { class: "actions" }, approve, edit, button("Deny", decide("deny")), this.#outcome.element),
      kind === "push" && !payload.force && !frozen && h("p", { class: "hint" }, MAY_BE_OWN),
      frozen && h("p", { class: "hint" }, "It can’t be approved while everything outward is frozen."),
    ];
  }

  #edit() {
    const { payload, id, payloadHash } = this.#request;
    const { editable, body } = kindOf(this.#request);
    const inputs = Object.keys(editable).map((key) => {
      const value = Array.isArray(payload[key]) ? payload[key].join(", ") : payload[key];
      return [key, h(key === body ? "textarea" : "input", { value, required: true, dir: "auto" })];
    });
    const read = ([key, { value }]) => [key, Array.isArray(payload[key]) ? value.split(/[\s,;]+/).filter(Boolean) : value];
    const close = () => {
      this.#editor = null;
      this.#outcome.show();
      this.#draw();
    };
    const outcome = new Outcome();
    const onsubmit = (event) => {
      event.preventDefault();
      const changes = Object.fromEntries(inputs.map(read));
      outcome.of(() => this.#call("walls.editRequest", { id, payloadHash, changes }).then(close));
    };
    const save = h("button", { class: "button primary" }, "Save draft");
    this.#editor = h(
      "form",
      { class: "stack tight", onsubmit },
      inputs.map(([key, input]) => field(editable[key], input)),
      h("div", { class: "actions" }, save, button("Cancel", close), outcome.element),
    );
    this.#draw();
    inputs.at(-1)[1].focus();
  }

  async #call(action, args) {
    try {
      await this.#seat.call(action, args);
    } finally {
      await this.#seat.refreshWalls().catch(() => {}); // the next change reads them again
    }
  }
}

const repeatWarning = ({ at, certain }) =>
  `${certain ? "Already sent" : "May already have been sent"}: the very same, ${shortTime(at)}.`;
