// What a key or a paste sends to a terminal of the type screen-256color.

const ESC = "\x1b";
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const ARROWS = { ArrowUp: "A", ArrowDown: "B", ArrowRight: "C", ArrowLeft: "D" };
const FIRST_FUNCTION_KEYS = { F1: "P", F2: "Q", F3: "R", F4: "S" };
const NUMBERED = {
  ...{ Home: 1, Insert: 2, Delete: 3, End: 4, PageUp: 5, PageDown: 6 },
  ...{ F5: 15, F6: 17, F7: 18, F8: 19, F9: 20, F10: 21, F11: 23, F12: 24 },
};
const PLAIN = { Enter: "\r", Tab: "\t", Escape: ESC, Backspace: "\x7f" };
const CONTROL_ALIASES = { "/": "_", "-": "_", 6: "^" };

/** The character with Ctrl held, if there is one. U+0000 can't be sent. */
export function controlOf(character) {
  const upper = CONTROL_ALIASES[character] ?? character.toUpperCase();
  return /^[A-Z[\\\]^_]$/.test(upper) ? String.fromCharCode(upper.charCodeAt(0) - 64) : null;
}

/** Null for a key that is the browser's, and for plain text, which arrives as input. */
export function sequenceOf(event, { applicationKeys }) {
  const { key, code, shiftKey = false, altKey = false, ctrlKey = false, metaKey } = event;
  if (metaKey || (shiftKey && ["Insert", "PageUp", "PageDown"].includes(key))) return null;
  const modifiers = 1 + shiftKey + 2 * altKey + 4 * ctrlKey;
  const letter = ARROWS[key] ?? FIRST_FUNCTION_KEYS[key];
  if (letter && modifiers > 1) return `${ESC}[1;${modifiers}${letter}`;
  if (letter) return `${ESC}${key in ARROWS && !applicationKeys ? "[" : "O"}${letter}`;
  if (key in NUMBERED) return `${ESC}[${NUMBERED[key]}${modifiers > 1 ? `;${modifiers}` : ""}~`;
  if (key === "Tab" && shiftKey) return `${ESC}[Z`;
  const prefix = altKey ? ESC : "";
  if (key in PLAIN) return prefix + (key === "Backspace" && ctrlKey ? "\b" : PLAIN[key]);
  // AltGr, and Option on a Mac, are how many layouts type brackets and bars.
  if (key.length > 1 || event.getModifierState?.("AltGraph") || (IS_APPLE && altKey && !ctrlKey)) return null;
  if (!ctrlKey) return altKey ? ESC + key : null;
  if (shiftKey && /^[a-z-]$/i.test(key)) return null;
  const control = controlOf(/^[ -~]$/.test(key) ? key : code.replace("Key", "")); // also on a Cyrillic or Greek layout
  return control && prefix + control;
}

/** With no control characters, so that pasted text can't end the bracket and run as if it were typed. */
export function pasted(text, { bracketedPaste }) {
  const clean = text.replace(/\r?\n/g, "\r").replace(/[^\P{Cc}\t\r]/gu, "");
  return bracketedPaste ? `${ESC}[200~${clean}${ESC}[201~` : clean;
}
