// Finds calls by any words in them. It happens in the page, so that no query reaches a proxy's log.

/** The list has only the beginning of a long call. A search loads the rest, up to this much in all. */
const MAX_LOADED_CHARACTERS = 32_000_000;
/** Ids are random, so a shorter term, such as an amount, would be found in some by chance. */
const MIN_ID_PART = 6;

/** Text as it is compared. Case, full-width forms, hidden characters and a number's commas make no difference. */
function comparable(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\p{DI}|(?<=\d),(?=\d{3})/gu, "");
}

function searchTextOf(request) {
  const { tool, task, principal, reasons, reasons_zh } = request;
  return comparable([tool, unescaped(request.arguments), task, principal, ...reasons, ...reasons_zh].join("\n"));
}

function isInIds(term, { id, request_id, call_id, session }) {
  const ids = [id, request_id, call_id, session ?? ""].map(comparable);
  return ids.some((each) => (term.length < MIN_ID_PART ? each === term : each.includes(term)));
}

class Search {
  #terms = [];
  /** By a request's id: its `text`, whether that `isWhole`, how much was `loaded` for it, and the terms `missing` from it. */
  #entries = new Map();
  #isLoading = false;

  get isActive() {
    return this.#terms.length > 0;
  }

  setQuery(query) {
    this.#terms = comparable(query).split(/\s+/).filter(Boolean);
    for (const entry of this.#entries.values()) entry.missing = null;
  }

  /** `more` is text about the request that may change, such as who decided it. */
  matches(request, more = () => "") {
    if (!this.isActive) return true;
    if (!this.#entries.has(request.id)) this.#entries.set(request.id, { text: searchTextOf(request), isWhole: !request.is_cut, loaded: 0 });
    const entry = this.#entries.get(request.id);
    // What was submitted never changes, so it is searched once for each query and not at each poll.
    entry.missing ??= this.#terms.filter((term) => !entry.text.includes(term) && !isInIds(term, request));
    if (entry.missing.length === 0) return true;
    const rest = comparable(more());
    return entry.missing.every((term) => rest.includes(term));
  }

  /** The ids of the calls that may yet match, in the part of them that hasn't been loaded. */
  unsearched() {
    if (!this.isActive) return [];
    return [...this.#entries].filter(([, entry]) => !entry.isWhole && entry.missing?.length > 0).map(([id]) => id);
  }

  keepOnly(isKept) {
    for (const id of this.#entries.keys()) if (!isKept(id)) this.#entries.delete(id);
  }

  /** Loads long calls one after another for as long as the search lasts. After a failure, the next poll goes on. */
  async loadLongCalls(onProgress) {
    if (this.#isLoading) return;
    this.#isLoading = true;
    for (const id of this.unsearched()) {
      const loaded = [...this.#entries.values()].reduce((sum, entry) => sum + entry.loaded, 0);
      if (!this.isActive || loaded > MAX_LOADED_CHARACTERS) break;
      const whole = await fetchWhole(id).catch(() => null);
      if (!whole || !this.#entries.has(id)) continue;
      const text = searchTextOf(whole);
      this.#entries.set(id, { text, isWhole: true, loaded: text.length });
      onProgress();
    }
    this.#isLoading = false;
  }
}

const search = new Search();
