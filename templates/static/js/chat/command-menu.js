import { fill, h, uniqueId } from "../core/dom.js";

/**
 * The list of `/` commands above a text box.
 * A command has a `name`, a `description` and `run(argument)`. It may have an `argument` to show, `needsArgument`,
 * and `complete(argument)`, which resolves to choices of `{ label, detail, run }`.
 */
export class CommandMenu {
  element = h("ul", { class: "command-menu", role: "listbox", id: uniqueId(), "aria-label": "Commands", hidden: true });
  #input;
  #commands;
  #onPick;
  #items = [];
  #active = 0;
  #version = 0;

  /** `onPick` is given the item's `text` and, unless that only completes what is typed, its `run`. */
  constructor(input, commands, onPick) {
    this.#input = input;
    this.#commands = commands;
    this.#onPick = onPick;
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.element.id);
    this.element.onmousedown = (event) => event.preventDefault(); // keeps the focus in the text box
  }

  /** The command that a text calls. Any other text that starts with a slash is an ordinary message. */
  parse(text) {
    const [, name, argument = ""] = text.match(/^\/(\S+)(?:\s+([^]*))?$/) ?? [];
    const command = this.#commands.find((candidate) => candidate.name === name);
    return command ? { command, argument: argument.trim() } : null;
  }

  async update() {
    this.close();
    const version = this.#version;
    const items = await this.#itemsFor(this.#input.value).catch(() => []);
    if (version === this.#version) this.#show(items);
  }

  close() {
    this.#version++;
    this.#show([]);
  }

  /** Tells whether the key was the menu's. */
  handleKey({ key, shiftKey }) {
    if (!this.#items.length || shiftKey) return false;
    const item = this.#items[this.#active];
    if (key === "ArrowDown") this.#activate(this.#active + 1);
    else if (key === "ArrowUp") this.#activate(this.#active - 1);
    else if (key === "Enter") this.#onPick(item);
    else if (key === "Tab") this.#onPick({ text: item.text });
    else if (key === "Escape") this.close();
    else return false;
    return true;
  }

  async #itemsFor(text) {
    if (/^\/\S*$/.test(text)) {
      return this.#commands
        .filter(({ name }) => name.startsWith(text.slice(1).toLowerCase()))
        .map((command) => ({
          label: [`/${command.name}`, command.argument && h("span", { class: "argument" }, ` ${command.argument}`)],
          detail: command.description,
          text: `/${command.name} `,
          run: command.needsArgument ? null : () => command.run(""),
        }));
    }
    const { command, argument } = this.parse(text) ?? {};
    const choices = (await command?.complete?.(argument)) ?? [];
    return choices.map((choice) => ({ ...choice, text: `/${command.name} ${choice.label}` }));
  }

  #show(items) {
    this.#items = items;
    this.element.hidden = !items.length;
    const option = (item) =>
      h(
        "li",
        { role: "option", id: uniqueId(), onclick: () => this.#onPick(item) },
        h("span", { class: "command-name" }, item.label),
        h("span", { class: "hint" }, item.detail),
      );
    fill(this.element, items.map(option));
    if (items.length) this.#activate(0);
    else this.#input.removeAttribute("aria-activedescendant");
  }

  #activate(index) {
    const options = [...this.element.children];
    this.#active = (index + options.length) % options.length;
    options.forEach((option, at) => option.setAttribute("aria-selected", at === this.#active));
    this.#input.setAttribute("aria-activedescendant", options[this.#active].id);
    options[this.#active].scrollIntoView({ block: "nearest" });
  }
}
