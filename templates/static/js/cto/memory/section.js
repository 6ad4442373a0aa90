import { fill, h } from "../../core/dom.js";
import { radioGroup } from "../../core/radio-group.js";
import { Outcome, button, callout } from "../../core/widgets.js";
import { addFactForm } from "./add-fact.js";
import { decisionsView } from "./decisions.js";
import { FactList } from "./fact-list.js";
import { openForget } from "./forget.js";
import { ChangeList } from "./history.js";
import { searchStatus } from "./search-status.js";
import { textView } from "./text.js";
import { UndoBar } from "./undo-bar.js";

/** The Memory panel. Its views stay in the page while hidden, so nothing typed in one is lost. */
export function memorySection(seat) {
  const warnings = h("div", { class: "stack" });
  const problem = new Outcome();
  const status = searchStatus(seat);
  const refreshView = () =>
    views[switcher.read()].refresh().then(
      () => problem.show(),
      (error) => problem.fail(error),
    );
  const returnFocus = () => switcher.element.querySelector(":checked").focus({ preventScroll: true });
  const bar = new UndoBar(seat, { refresh: refreshView, returnFocus });
  const views = {
    Facts: new FactList(seat, bar, { archived: false }),
    Decisions: decisionsView(seat, bar),
    Archived: new FactList(seat, bar, { archived: true }),
    History: new ChangeList(seat, bar),
    "As text": textView(seat),
  };
  const names = Object.keys(views);
  const switcher = radioGroup(
    "View",
    "segmented",
    names.map((name) => [name, name]),
  );
  if (seat.canWrite) views.Facts.element.prepend(addFactForm(seat, refreshView));

  function select(name) {
    switcher.write(name);
    for (const each of names) views[each].element.hidden = each !== name;
  }

  switcher.element.addEventListener("change", () => {
    select(switcher.read());
    bar.clear();
    refreshView();
  });
  // Views that are out of sight hold the words too. One that can't be read now is read when it is next shown.
  seat.addEventListener("forgotten", () => Promise.allSettled(names.map((name) => views[name].refresh())));
  select("Facts");
  const forget = () => openForget(seat.project, {}, () => bar.report("Forgotten."));
  const head = h("div", { class: "memory-head" }, switcher.element, seat.isOwner && button("Forget…", forget));
  head.querySelector(".button")?.setAttribute("aria-label", "Forget some words…");
  return {
    content: [warnings, head, problem.element, names.map((name) => views[name].element), status.element, bar.element],
    async refresh() {
      fill(
        warnings,
        seat.state.mirrorProblems.map((text) => callout("warning", h("p", {}, text))),
      );
      status.refresh();
      await refreshView();
    },
    clearNews: () => bar.clear(),
    async showFact(factId) {
      try {
        for (const name of ["Facts", "Archived"]) {
          select(name);
          await views[name].refresh();
          if (views[name].reveal(factId)) return;
        }
        select("Facts");
        await bar.report("Memory no longer holds that fact.");
      } catch (error) {
        problem.fail(error);
      }
    },
  };
}
