// Type-checks and lints the JavaScript. `make lint` runs it from the repository's root.
//
// Every file is checked, except those in unchecked.txt. They are older than this check, and that list only shrinks.
// tsc reads a copy of the source in build/, since it has no setting to pass over a file that a checked one imports.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";

const HERE = import.meta.dirname;
const BUILD = join(HERE, "build");
const TOOLS = resolve(".tools/js-checks/node_modules");
const PAGES = "templates/static/js";
const NOT_OURS = new Set(["dist", "test-results", "tests/javascript/build"]);

/** Returns the path of every JavaScript file in a folder, however deep. */
function scriptsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || NOT_OURS.has(path)) return [];
    if (entry.isDirectory()) return scriptsIn(path);
    return /\.[cm]?js$/.test(path) ? [path] : [];
  });
}

function writeToBuild(path, text) {
  mkdirSync(dirname(join(BUILD, path)), { recursive: true });
  writeFileSync(join(BUILD, path), text);
}

/**
 * Copies a source file for tsc. If declarations/ has a file for an unchecked module, that takes the module's place, and
 * imports what it does not declare itself from `<name>.inferred.js`.
 */
function copySource(path, isChecked) {
  const text = readFileSync(path, "utf8");
  if (isChecked && /@ts-(nocheck|ignore)/i.test(text)) throw new Error(`${path} may not switch the type check off.`);
  if (isChecked) return writeToBuild(path, text);
  const stem = path.replace(/\.js$/, "");
  const declaration = `${stem.replace(PAGES, join(HERE, "declarations"))}.d.ts`;
  const isDeclared = existsSync(declaration);
  if (isDeclared) writeToBuild(`${stem}.d.ts`, readFileSync(declaration));
  writeToBuild(isDeclared ? `${stem}.inferred.js` : path, `// @ts-nocheck\n${text}`);
}

/** Returns TypeScript for the arguments and the result of each command in the registry. */
function commandTypes() {
  const printed = execFileSync(".venv/bin/python", ["-m", "tests.javascript.schema"], { maxBuffer: Infinity });
  const { compile } = createRequire(`${TOOLS}/`)("json-schema-to-typescript");
  return compile(JSON.parse(printed), "Commands", { additionalProperties: false, ignoreMinAndMaxItems: true, format: false });
}

function passes(tool, args, cwd) {
  const { status, error } = spawnSync(join(TOOLS, ".bin", tool), args, { cwd, stdio: "inherit" });
  if (error) throw error;
  return status === 0;
}

const unchecked = new Set(readFileSync(join(HERE, "unchecked.txt"), "utf8").trim().split("\n"));
const gone = [...unchecked].filter((path) => !existsSync(path));
if (gone.length) throw new Error(`These files are gone, so take them out of unchecked.txt: ${gone.join(", ")}`);

const scripts = scriptsIn(".");
rmSync(BUILD, { recursive: true, force: true });
for (const path of scripts) if (!path.startsWith("tests/")) copySource(path, !unchecked.has(path));
for (const name of ["tsconfig.json", "api.d.ts"]) cpSync(join(HERE, name), join(BUILD, name));
writeToBuild("commands.d.ts", await commandTypes());

const checked = scripts.filter((path) => !unchecked.has(path));
const results = [
  passes("tsc", ["--pretty", "false"], BUILD),
  passes("oxlint", ["--config", join(HERE, "oxlintrc.json"), "--deny-warnings", ...checked]),
];
process.exitCode = results.every(Boolean) ? 0 : 1;
