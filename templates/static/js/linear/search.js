/** The issues that fit a search, page by page. Emits `change`. Only a person repeats one, as Linear allows few. */
export class Search extends EventTarget {
  /** Null while nothing is sought. */
  criteria = null;
  issues = [];
  warnings = [];
  error = null;
  loading = false;
  /** Where the next page begins, if there is one. */
  cursor = null;
  #seat;
  #reads = 0;
  #lastAsked;

  constructor(seat) {
    super();
    this.#seat = seat;
  }

  start(criteria) {
    if (JSON.stringify(criteria) === JSON.stringify(this.criteria) && !this.error) return;
    Object.assign(this, { criteria, issues: [], warnings: [], cursor: null });
    return this.#read({});
  }

  more() {
    if (!this.loading) return this.#read({ after: this.cursor });
  }

  refresh() {
    return this.#read({ refresh: true });
  }

  tryAgain() {
    return this.#read(this.#lastAsked);
  }

  async #read(page) {
    const read = ++this.#reads;
    this.#lastAsked = page;
    this.#set({ loading: Boolean(this.criteria), error: null });
    if (!this.criteria) return;
    const answer = await this.#seat.call("cto.searchLinearIssues", { ...this.criteria, ...page }).catch((error) => error);
    if (read !== this.#reads) return;
    if (answer instanceof Error) return this.#set({ loading: false, error: answer });
    const earlier = page.after ? this : { issues: [], warnings: [] };
    this.#set({
      loading: false,
      // An issue that changed between two pages can be in both.
      issues: [...new Map([...earlier.issues, ...answer.issues].map((issue) => [issue.id, issue])).values()],
      warnings: [...new Set([...earlier.warnings, ...answer.warnings])],
      cursor: answer.pageInfo.hasNextPage ? answer.pageInfo.endCursor : null,
    });
  }

  #set(fields) {
    Object.assign(this, fields);
    this.dispatchEvent(new Event("change"));
  }
}
