// The server names a bad argument by its path, such as `maxWorkers` or `to.1`. A person knows it by its field's label.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

const PROBLEM = /(^|; )([a-z]\w*(?:\.[\w-]+)*): (\S)/g;
const ARGUMENT = /\b[a-z]+(?:[A-Z][a-z]+)+\b/g;

/**
 * Tells which argument each control fills, for a form with several fields. It returns them.
 * @template {Record<string, HTMLElement>} T
 * @param {T} controls
 * @returns {T}
 */
export function asArguments(controls) {
  for (const [name, control] of Object.entries(controls)) control.dataset.argument = name;
  return controls;
}

/**
 * Puts each field's label in place of its argument's path.
 * @param {string} message
 * @param {Element | null} form
 * @returns {string}
 */
export function withLabels(message, form) {
  const controls = /** @type {Control[]} */ ([...(form?.querySelectorAll("input, textarea, select") ?? [])]);
  const only = controls.length === 1 ? controls[0] : undefined;
  const placed = message.replace(PROBLEM, (_, before, path, first) => {
    /** @type {string[]} */
    const steps = path.split(".");
    const control = steps.map((step) => controls.find(({ dataset }) => dataset.argument === step)).findLast(Boolean);
    const label = labelOf(control ?? only) ?? inWords(steps.findLast((step) => !isIndex(step)) ?? path);
    const index = steps.find(isIndex);
    return `${before}${label}${index ? `, entry ${Number(index) + 1}` : ""}: ${first.toUpperCase()}`;
  });
  // A problem's own words may name arguments too, as in "Give budgetUsd, budgetTokens or both."
  return placed.replace(ARGUMENT, (name) => {
    const label = labelOf(controls.find(({ dataset }) => dataset.argument === name));
    return label ? `“${label}”` : name;
  });
}

/** @param {string} step */
const isIndex = (step) => /^\d+$/.test(step);

/** @param {Control | undefined} control */
function labelOf(control) {
  const label = control?.labels?.[0]?.textContent ?? control?.ariaLabel;
  return label?.replace(" (optional)", "");
}

/** @param {string} name */
function inWords(name) {
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return words[0].toUpperCase() + words.slice(1);
}
