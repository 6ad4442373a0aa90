import { arrange, fill, h } from "../../core/dom.js";
import { fileSize } from "../../core/format.js";
import { button, iconButton } from "../../core/widgets.js";
import { chipIcon, chipText } from "./view.js";

const MOST_FILES = 8;
const LARGEST_BYTES = 10 * 1024 * 1024;

/** Whether the failure lies elsewhere than in the file, so that another try may work. */
const mayPass = ({ code }) => Boolean(code) && code !== "invalid_argument";

/** The files of a draft. Each is uploaded as it is added, so that a draft keeps only what the server gave for it. */
export class Tray {
  element = h("ul", { class: "tray", "aria-label": "Attachments", hidden: true });
  #options;
  #items;

  /** Takes the draft's `attachments`, `upload({ data, filename })`, `onChange()` and `returnFocus()`. */
  constructor(options) {
    this.#options = options;
    this.#items = options.attachments.map((saved) => this.#drawn({ name: saved.filename, saved }));
    this.#layOut();
  }

  get attachments() {
    return this.#items.map((item) => item.saved).filter(Boolean);
  }

  get isEmpty() {
    return this.#items.every((item) => item.problem);
  }

  add(files) {
    for (const file of files) {
      const item = { name: file.name, file };
      this.#start(item);
      this.#items.push(item);
    }
    this.#layOut();
    this.#options.onChange();
  }

  /** Waits for the uploads. A message must not leave without a file that its writer chose. */
  async uploaded() {
    await Promise.all(this.#items.map((item) => item.upload));
    const refused = this.#items.find((item) => item.problem);
    refused?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    const wayOn = refused?.mayPass ? "Retry it, or remove it" : "Remove it";
    if (refused) throw new Error(`${refused.name} wasn’t attached, so nothing was sent. ${wayOn} to go on.`);
    return this.attachments;
  }

  /** What was added in the meantime stays. */
  dropSent(attachments) {
    const sent = attachments.map(({ path }) => path);
    this.#items = this.#items.filter((item) => !sent.includes(item.saved?.path));
    this.#layOut();
  }

  #start(item) {
    item.problem = null;
    this.#drawn(item);
    item.upload = this.#upload(item)
      .then(
        (saved) => (item.saved = saved),
        (error) => Object.assign(item, { problem: error.message, mayPass: mayPass(error) }),
      )
      .then(() => {
        this.#drawn(item);
        if (this.#items.includes(item)) this.#options.onChange();
      });
  }

  async #upload(item) {
    const { file } = item;
    const count = this.#items.filter((other) => other !== item && !other.problem).length;
    if (file.size > LARGEST_BYTES) throw new Error(`It has ${fileSize(file.size)}. The limit is 10 MiB.`);
    if (count >= MOST_FILES) throw Object.assign(new Error(`A message takes at most ${MOST_FILES} files.`), { code: "too_many" });
    return this.#options.upload({ data: await base64Of(file), filename: file.name });
  }

  #drawn(item) {
    const { name, saved, problem } = item;
    const remove = () => {
      this.#items = this.#items.filter((each) => each !== item);
      this.#layOut();
      this.#options.onChange();
      this.#options.returnFocus();
    };
    const retry = () => {
      this.#start(item);
      this.#options.onChange();
      this.#options.returnFocus();
    };
    const thumbnail = saved?.type === "image" && h("img", { src: saved.url, alt: name });
    item.element ??= h("li", { "aria-live": "polite" });
    item.element.className = problem ? "chip refused" : "chip";
    fill(
      item.element,
      thumbnail || chipIcon(problem ? "alert" : saved ? "file" : "spinner"),
      chipText(name, problem ?? (saved ? fileSize(saved.size) : "Uploading…")),
      problem && item.mayPass && Object.assign(button("Retry", retry, "small"), { ariaLabel: `Retry ${name}` }),
      iconButton("close", `Remove ${name}`, remove),
    );
    return item;
  }

  #layOut() {
    this.element.hidden = !this.#items.length;
    arrange(
      this.element,
      this.#items.map((item) => item.element),
    );
  }
}

function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(";base64,")[1] ?? "");
    reader.onerror = () => reject(new Error("It can’t be read. A folder can’t be attached."));
    reader.readAsDataURL(file);
  });
}
