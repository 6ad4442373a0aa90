import { installed, keepCopy, keptCopy } from "./copies.js";
import { chatPath } from "./reads.js";

const REST_MS = 1000;

/** The newest page of a chat, for reading offline. */
export class ChatCopy {
  #path;
  #fetchNewest;
  #timer;

  constructor(projectId, sessionId, fetchNewest) {
    [this.#path, this.#fetchNewest] = [chatPath(projectId, sessionId), fetchNewest];
  }

  read() {
    return keptCopy(this.#path);
  }

  async renewSoon() {
    await installed;
    clearTimeout(this.#timer);
    const renew = async () => keepCopy(this.#path, await this.#fetchNewest());
    this.#timer = setTimeout(() => renew().catch(() => {}), REST_MS); // the next change tries again
  }
}
