// The two lists, of waiting calls and of those that ended, with their counts and the search over them.

/** Finished rows leave the waiting list once the person has left the page alone for this long. */
const IDLE_MS = 30_000;

const waiting = new RowList(byId("waiting"));
const ended = new RowList(byId("ended"));
let shownList = waiting;
let touchedAt = performance.now();

/** Oldest first, and a call that ends keeps its row. So no row moves while the person reads the list or aims at it. */
function updateWaiting() {
  for (const [id, { request }] of waiting.rows) {
    waiting.put(listed.requests.get(id) ?? (isOpen(request) ? { ...request, status: "gone" } : request));
  }
  for (const request of [...listed.requests.values()].reverse()) {
    if (request.status === "pending" && !waiting.rows.has(request.id)) waiting.put(request);
  }
  if (performance.now() - touchedAt > IDLE_MS) removeFinished();
}

/** The service lists them by when they ended, the latest first. */
function updateEnded() {
  ended.removeWhere((row) => !listed.requests.has(row.request.id) && !row.isInUse);
  const requests = [...listed.requests.values()].filter((request) => request.status !== "pending");
  ended.arrange(requests.map((request) => ended.put(request)));
}

function removeFinished() {
  waiting.removeWhere((row) => row.request.status !== "pending" && !row.isInUse);
}

/** The history can also be searched by what became of a call, and by who decided it. */
function endingOf(request) {
  const fate = fateOf(request);
  return [ENGLISH.fates[fate], CHINESE.fates[fate], request.decided_by, ...request.approved_by].join("\n");
}

/** Applies the search, and writes all that depends on it. Returns how many calls of each list match. */
function showLists() {
  waiting.filter((request) => search.matches(request));
  ended.filter((request) => search.matches(request, () => endingOf(request)));
  const pending = [...waiting.rows.values()].filter((row) => row.request.status === "pending");
  const found = [pending.filter((row) => !row.node.hidden).length, ended.shown().length];
  const count = (some, all) => (search.isActive ? words.someOf(some, all) : String(all));
  setText(byId("count"), count(found[0], pending.length));
  setText(byId("ended-count"), count(found[1], ended.rows.size));
  document.title = `${pending.length ? `(${pending.length}) ` : ""}Toolrail · ${words.approvals}`;

  const [title, help] = search.isActive ? words.noMatch : shownList === waiting ? words.noneWaiting : words.noneEnded;
  setText(byId("empty-title"), title);
  setText(byId("empty-help"), help);
  setHidden(byId("empty"), shownList.shown().length > 0);
  const canClear = [...waiting.rows.values()].some((row) => row.request.status !== "pending" && !row.isInUse);
  setHidden(byId("clear"), shownList !== waiting || !canClear);
  const unsearched = search.unsearched().length;
  setText(byId("unsearched"), unsearched ? words.partlySearched(unsearched) : "");
  return found;
}

let isRedrawDue = false;

/** Hundreds of long calls may load within a second, and one redraw serves many of them. */
function showListsSoon() {
  if (isRedrawDue) return;
  isRedrawDue = true;
  setTimeout(() => {
    isRedrawDue = false;
    showLists();
  }, 100);
}

function updateQueue() {
  updateWaiting();
  updateEnded();
  search.keepOnly((id) => waiting.rows.has(id) || ended.rows.has(id));
  showLists();
  search.loadLongCalls(showListsSoon);
}

function emptyQueue() {
  for (const list of [waiting, ended]) list.removeWhere(() => true);
  byId("search").value = "";
  search.setQuery("");
  updateQueue();
}

function applySearch() {
  search.setQuery(byId("search").value);
  removeFinished();
  const found = showLists();
  byId("lists").scrollTop = 0;
  setText(byId("found"), search.isActive ? words.found(...found) : "");
  search.loadLongCalls(showListsSoon);
}

function chooseList(list) {
  shownList = list;
  for (const each of [waiting, ended]) {
    each.node.hidden = each !== list;
    byId(`show-${each.node.id}`).ariaPressed = String(each === list);
  }
  removeFinished();
  showLists();
  byId("lists").scrollTop = 0;
}

/** The id of the next call that the search lets through and that the person could approve. It wraps around. */
function nextWaiting() {
  const requests = waiting.shown().map((row) => row.request);
  const here = requests.findIndex((request) => request.id === openCall?.id);
  const others = [...requests.slice(here + 1), ...requests.slice(0, Math.max(here, 0))];
  return others.find((request) => request.status === "pending" && !obstacleTo(request))?.id;
}

function startQueue() {
  // While an input method composes, the box holds phonetic signs that the person doesn't mean to search for.
  byId("search").addEventListener("input", (event) => event.isComposing || applySearch());
  byId("search").addEventListener("compositionend", applySearch);
  byId("show-waiting").addEventListener("click", () => chooseList(waiting));
  byId("show-ended").addEventListener("click", () => chooseList(ended));
  byId("clear").addEventListener("click", () => {
    removeFinished();
    showLists();
    // The button has just gone, and the keyboard's focus must not go with it.
    byId("show-waiting").focus();
  });
  for (const kind of ["pointerdown", "pointermove", "keydown", "wheel", "visibilitychange"]) {
    document.addEventListener(kind, () => (touchedAt = performance.now()), { passive: true });
  }
}
