// The inputs for an environment's settings. Each has an `element`, shows a value with `set` and reads it with `get`.

import { fill, h } from "../core/dom.js";
import { button, field, iconButton } from "../core/widgets.js";

const SERVICE_HINT = "postgres and redis need no command. Any other runs on $PORT, and keeps its files in $DATA.";

/**
 * @template T
 * @typedef {{element: HTMLElement, set: (value: T) => void, get: () => T}} Input
 */

/**
 * @template {"input" | "textarea"} T
 * @param {T} tag
 * @param {object} [props]
 */
const code = (tag, props) => h(tag, { class: "mono", spellcheck: false, autocapitalize: "none", autocomplete: "off", ...props });
/** @param {string} text */
const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/**
 * @template T
 * @param {string} label
 * @param {string | null} hint
 * @param {(value: T) => string} write
 * @param {(text: string) => T} read
 * @returns {Input<T>}
 */
function textInput(label, hint, write, read) {
  const area = code("textarea", { rows: 1 });
  return {
    element: field(label, area, hint),
    set: (value) => (area.value = write(value)),
    get: () => read(area.value),
  };
}

/** @param {string} label @param {string | null} hint @returns {Input<string>} */
export const commandInput = (label, hint) => textInput(label, hint, String, (text) => text.trim());

/** @param {string} label @param {string} hint @returns {Input<string[]>} */
export const hostsInput = (label, hint) =>
  textInput(label, hint, (hosts) => hosts.join("  "), (text) => text.split(/[\s,]+/).filter(Boolean));

/** @param {string} label @param {string} hint @returns {Input<string[]>} */
export const linesInput = (label, hint) => textInput(label, hint, (lines) => lines.join("\n"), linesOf);

/** @param {string} label @param {string | null} hint @returns {Input<Record<string, string>>} */
export const variablesInput = (label, hint) => textInput(label, hint, writeVariables, readVariables);

/** A value that would not survive being a plain line is written as JSON. @param {Record<string, string>} variables */
function writeVariables(variables) {
  /** @param {string} value */
  const written = (value) => (/^["'\s]|\s$|\n/.test(value) ? JSON.stringify(value) : value);
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${written(value)}`)
    .join("\n");
}

/** It also takes the lines of a `.env` file, with their comments, quotes and `export`. @param {string} text */
function readVariables(text) {
  const entries = linesOf(text)
    .filter((line) => !line.startsWith("#"))
    .map((line) => {
      const [, name, value] = line.match(/^(?:export\s+)?([^=\s]+)\s*=\s*(.*)$/) ?? [];
      if (!name) throw new Error(`“${line}” is not a variable. Write it as NAME=value.`);
      return [name, unquoted(value)];
    });
  return Object.fromEntries(entries);
}

/** @param {string} value */
function unquoted(value) {
  if (!/^(["']).*\1$/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value.slice(1, -1);
  }
}

/** @returns {Input<import("./state.js").Service[]>} */
export function servicesInput() {
  const list = h("div", { class: "stack tight" });
  /** @type {ReturnType<typeof serviceRow>[]} */
  let rows = [];
  const draw = () => fill(list, rows.map((row) => row.element));
  const edited = () => list.dispatchEvent(new Event("input", { bubbles: true }));

  /** @param {import("./state.js").Service} service */
  function newRow(service) {
    const row = serviceRow(service, () => {
      rows = rows.filter((other) => other !== row);
      draw();
      edited();
      add.focus();
    });
    return row;
  }

  const add = button(
    "Add a service",
    () => {
      rows.push(newRow({ name: "", port: 0, command: "", variables: {} }));
      draw();
      edited();
      rows.at(-1)?.element.querySelector("input")?.focus();
    },
    "small",
  );
  return {
    element: h("div", { class: "stack tight services", role: "group", "aria-label": "Services" }, list, add),
    set(services) {
      rows = services.map(newRow);
      draw();
    },
    get: () => rows.map((row) => row.get()),
  };
}

/** @param {import("./state.js").Service} service @param {() => void} remove */
function serviceRow(service, remove) {
  const name = code("input", { value: service.name, required: true, placeholder: "postgres" });
  const port = h("input", { type: "number", min: 1024, max: 65535, value: service.port || "" });
  const command = commandInput("Its command", SERVICE_HINT);
  const variables = variablesInput("Its variables", null);
  command.set(service.command ?? "");
  variables.set(service.variables ?? {});
  const head = h("div", { class: "service-head" }, field("Service", name), field("Port", port));
  head.append(iconButton("trash", "Remove this service", remove));
  return {
    element: h("div", { class: "service stack tight" }, head, command.element, variables.element),
    get: () => ({ name: name.value.trim(), port: Number(port.value), command: command.get(), variables: variables.get() }),
  };
}
