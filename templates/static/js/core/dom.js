let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element. Strings among the children become text nodes, never markup, and falsy children are left out. */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...present(children));
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null) continue;
    // Not as a property: a handler there that happens to return false would cancel its event.
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name in element) element[name] = value;
    else element.setAttribute(name, value);
  }
  return element;
}

/** The same for SVG, whose properties are all attributes. */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...present(children));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Leaves just these children, in this order. Moving a node loses its focus and selection, so those in place stay. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let cursor = parent.firstChild;
  for (const child of children) {
    if (child === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(child, cursor);
  }
}

/** Redraws inside a focusable container. The focus stays where it was or, if that is gone, on the container. */
export function keepingFocus(container, redraw) {
  const focused = container.contains(document.activeElement) && document.activeElement;
  redraw();
  if (focused) (focused.isConnected ? focused : container).focus({ preventScroll: true });
}

/** A part of the page that is drawn again only when what it shows has changed. */
export function region(tag, props = {}) {
  const element = h(tag, { tabIndex: -1, ...props });
  let drawn;
  return {
    element,
    show(state, content) {
      const next = JSON.stringify([state]);
      if (next !== drawn) keepingFocus(element, () => fill(element, content()));
      drawn = next;
    },
  };
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const isTouchOnly = () => matchMedia("(hover: none) and (pointer: coarse)").matches;

/** Safari ends a composition before the key that confirms it, which only its key code gives away. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Enter, except on a touch screen's keyboard, where that adds a line. */
export const isSendKey = (event) =>
  event.key === "Enter" && !event.shiftKey && !isComposing(event) && (!isTouchOnly() || event.ctrlKey || event.metaKey);
