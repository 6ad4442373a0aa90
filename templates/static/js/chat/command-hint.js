// A mistyped command must not reach the model, which would answer as if it had run.

const OF_THE_THREAD = "remember";
const WAY_OUT = "To send it as a message, begin with a space.";

/**
 * What to tell someone whose text is meant as a command that this chat lacks. “/tmp is full” is an ordinary message.
 * @param {string} typed
 * @param {string[]} names The chat's commands.
 * @returns {string | null}
 */
export function commandHint(typed, names) {
  const [, word, argument] = typed.match(/^\/([\p{L}\w]+)[:,]?(?:\s+(\S)|\s*$)/u) ?? [];
  if (!word) return null;
  /** @param {string} name */
  const isMeant = (name) => resembles(word.toLowerCase(), name);
  const meant = names.find(isMeant);
  if (meant) return `There is no command ${typed.split(/\s/)[0]}. Did you mean /${meant}? ${WAY_OUT}`;
  if (isMeant(OF_THE_THREAD)) return `/${OF_THE_THREAD} works only in the CTO’s thread. ${WAY_OUT}`;
  return argument ? null : `There is no command /${word}. /help lists them.`;
}

/**
 * @param {string} word
 * @param {string} name
 */
function resembles(word, name) {
  return (word.length > 2 && name.startsWith(word)) || isWithin(name.length > 5 ? 2 : 1, word, name);
}

/**
 * Whether so many slips turn one word into the other: a letter added, left out, changed, or swapped with the next.
 * @param {number} slips
 * @param {string} a
 * @param {string} b
 * @returns {boolean}
 */
function isWithin(slips, a, b) {
  if (a === b) return true;
  if (a[0] === b[0]) return isWithin(slips, a.slice(1), b.slice(1));
  if (!slips) return false;
  const skips = [[1, 0], [0, 1], [1, 1], ...(a[0] === b[1] && a[1] === b[0] ? [[2, 2]] : [])];
  return skips.some(([ofA, ofB]) => isWithin(slips - 1, a.slice(ofA), b.slice(ofB)));
}
