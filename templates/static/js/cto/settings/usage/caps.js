import { boot } from "../../../core/boot.js";
import { fill, h, keepingFocus } from "../../../core/dom.js";
import { compact, cost, percent, shortTime } from "../../../core/format.js";
import { button } from "../../../core/widgets.js";
import { PERIODS, capForm, holderName } from "./cap-form.js";
import { costOf, tokensOf } from "./figures.js";

/** The caps that apply in a project. Owners edit the project's own, and admins the server-wide ones. */
export function capsBlock(seat) {
  const mayEdit = { project: seat.project.role === "owner", server: boot.user.isAdmin };
  const list = h("ul", { class: "folds caps", tabIndex: -1, "aria-label": "Caps" });
  const editor = h("div", { hidden: true });
  const addButton = (mayEdit.project || mayEdit.server) && button("Add a cap", () => edit(null), "small");
  let drawn = null;

  function edit(cap) {
    const close = () => {
      fill(editor);
      editor.hidden = true;
      addButton.focus();
    };
    fill(editor, capForm(seat, { cap, mayEdit, close }));
    editor.hidden = false;
    editor.querySelector(":is(select, input):enabled").focus();
    editor.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const { caps } = seat.caps;
    if (JSON.stringify(caps) === drawn) return;
    drawn = JSON.stringify(caps);
    const rows = caps.map((cap) => capRow(cap, mayEdit[cap.scope] && (() => edit(cap))));
    keepingFocus(list, () => fill(list, rows.length ? rows : h("li", { class: "hint" }, "No cap is set.")));
  }

  seat.addEventListener("caps", draw);
  draw();
  const rule = "A cap warns at 80%. Once it is used up, messages are held until it is raised or resets.";
  return {
    addButton,
    content: [h("p", { class: "hint" }, rule, !addButton && " An owner can set one."), list, editor],
  };
}

function capRow(cap, edit) {
  const { period, usd, tokens, spent, share, state, resetsAt } = cap;
  const title = `${holderName(cap)} · ${PERIODS[period].toLowerCase()}`;
  const unused = spent.costUsd === null && !spent.unpricedRequests;
  const amounts = [
    usd !== null &&
      `${unused ? cost(0) : spent.costUsd === null ? "An unknown amount" : costOf(spent)} of ${cost(usd)}`,
    tokens !== null && `${compact(tokensOf(spent))} of ${compact(tokens)} tokens`,
  ];
  const used = Math.min(share, 1);
  const meter = h("div", {
    class: "meter",
    role: "meter",
    "aria-label": title,
    "aria-valuenow": Math.floor(used * 100),
  });
  meter.style.setProperty("--share", used);
  const editButton = edit && button("Edit", edit, "small quiet");
  if (editButton) editButton.setAttribute("aria-label", `Edit the ${cap.label}`);
  return h(
    "li",
    { class: `cap is-${state}` },
    h(
      "p",
      {},
      h("strong", {}, title),
      h("span", { class: "cap-share" }, state === "reached" ? "Used up" : percent(used)),
      editButton,
    ),
    meter,
    h(
      "div",
      { class: "spread hint" },
      h("span", {}, amounts.filter(Boolean).join(" · ")),
      h("span", {}, `Resets ${shortTime(resetsAt)}`),
    ),
  );
}
