import { h } from "./dom.js";
import { icon } from "./icons.js";

const GAP_PX = 4;

/** A menu beside the control that opened it, which is gone once closed. An item has an `icon`, a `label` and `run()`. */
export function openMenu(opener, items) {
  const buttons = items.map((item) => {
    const onclick = () => {
      close();
      item.run();
    };
    return h("button", { type: "button", role: "menuitem", class: item.kind, onclick }, icon(item.icon), item.label);
  });
  const onkeydown = (event) => {
    const at = buttons.indexOf(document.activeElement);
    const target = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (target !== undefined) buttons.at(target % buttons.length).focus();
    else if (["Escape", "Tab"].includes(event.key)) close();
    else return;
    event.preventDefault();
  };
  const ontoggle = ({ newState }) => {
    opener.setAttribute("aria-expanded", newState === "open");
    if (newState === "closed") menu.remove();
  };
  const menu = h("div", { class: "menu", role: "menu", popover: "auto", onkeydown, ontoggle }, buttons);

  function close() {
    menu.hidePopover();
    opener.focus();
  }

  document.body.append(menu);
  menu.showPopover();
  const { top, right, bottom } = opener.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight + 2 * GAP_PX < innerHeight;
  menu.style.top = `${Math.max(GAP_PX, fitsBelow ? bottom + GAP_PX : top - menu.offsetHeight - GAP_PX)}px`;
  menu.style.left = `${Math.max(GAP_PX, right - menu.offsetWidth)}px`;
  buttons[0].focus();
}
