/** Keeps a copy of something on the server. Emits `change` when it has been read, or could not be. */
export class Latest extends EventTarget {
  value = null;
  error = null;
  #read;
  #running = null;
  #next = null;

  constructor(read) {
    super();
    this.#read = read;
  }

  /** Resolves after a read that began after this call. Reads never overlap, and the calls during one share the next. */
  refresh() {
    if (!this.#running) return (this.#running = this.#load());
    return (this.#next ??= this.#running.then(() => {
      this.#next = null;
      return this.refresh();
    }));
  }

  async #load() {
    try {
      [this.value, this.error] = [await this.#read(), null];
    } catch (error) {
      this.error = error;
    }
    this.#running = null;
    this.dispatchEvent(new Event("change"));
  }
}
