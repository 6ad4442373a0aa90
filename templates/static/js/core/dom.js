let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element. Strings among the children become text nodes, never markup, and falsy children are left out. */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...present(children));
  for (const [name, value] of Object.entries(props)) {
    if (value === undefined || value === null) continue;
    if (name in element) element[name] = value;
    else element.setAttribute(name, value);
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Puts the children in this order. Moving a node loses its focus and selection, so those in place stay. */
export function arrange(parent, children) {
  let cursor = parent.firstChild;
  for (const child of children) {
    if (child === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(child, cursor);
  }
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const isTouchOnly = () => matchMedia("(hover: none) and (pointer: coarse)").matches;
