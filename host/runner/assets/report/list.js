// The list of records: filters, search and pages. Only one page of it is ever in the document.
//
// Each kind of page defines `page`, with its `records` and what it knows of them.

const PAGE_SIZE = 25;
const SEARCH_DELAY_MS = 120;
/** The strongest first, and records that couldn't be read after those that were stopped. */
const LIST_ORDER = ["deny", "review", "redact", "error", "flag"];
/** These select findings, so a denied record is among the redacted ones if it has a redaction too. */
const ACTIONS = ["redact", "review", "deny"];

/** The value of each filter that is set. */
const chosen = new Map();
let terms = [];
let matching = [];
let pageIndex = 0;

/** Whether a finding or a call is one that the filters ask for. */
function isWanted(part) {
  const [outcome, tool, rule] = ["outcome", "tool", "rule"].map((filter) => chosen.get(filter));
  return (!ACTIONS.includes(outcome) || part.action === outcome) && (tool === undefined || part.tool === tool) && (rule === undefined || part.rule === rule);
}

function passesFilters(record) {
  const outcome = chosen.get("outcome");
  const hasOutcome = outcome === undefined || record.level === outcome || (outcome === "allow" && record.level === "flag");
  if (!hasOutcome && !ACTIONS.includes(outcome)) return false;
  const needsPart = !hasOutcome || chosen.has("tool") || chosen.has("rule");
  return !needsPart || record.notes.some(isWanted) || !!record.calls?.some(isWanted);
}

const noteText = (note) => [note.tool, note.rule, note.message, note.message_zh].join("\n").toLowerCase();

function holdsTerms(record) {
  record.text ??= [record.id, record.place, ...record.notes.map(noteText), ...page.textsOf(record)].join("\n").toLowerCase();
  return terms.every((term) => record.text.includes(term));
}

/** The finding that heads a row: one that the filters and the search ask for, or else the strongest. */
function headOf(record) {
  const wanted = record.notes.filter(isWanted);
  const hits = (note) => terms.filter((term) => noteText(note).includes(term)).length;
  return wanted.toSorted((a, b) => hits(b) - hits(a))[0];
}

function findMatching() {
  terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = page.select(page.records.filter((record) => passesFilters(record) && (terms.length === 0 || holdsTerms(record))));
}

function applyFilters() {
  findMatching();
  showFilters();
  showPage(0);
}

/** Sets one filter, clears the others, and goes to the list. */
function filterBy(filter, value) {
  chosen.clear();
  chosen.set(filter, value);
  byId("search").value = "";
  applyFilters();
  goToList();
}

function goToList() {
  byId("records").scrollIntoView();
  byId("records").focus({ preventScroll: true });
}

/** What a row says of its finding. */
function causeView(record, head) {
  const others = record.notes.length - (head ? 1 : 0) + record.omitted;
  return [
    element("span", "cause", head?.tool && element("b", "", code(head.tool)), head && sentence(messageOf(head))),
    element("span", "facts", head?.rule && visible(head.rule), others > 0 && ` +${number(others)}`),
  ];
}

function recordView(record) {
  const node = element("details", "record", element("summary", "", ...page.summaryOf(record, headOf(record))));
  const fill = () => node.append(element("div", "story", ...page.storyOf(record), element("p", "facts", visible(record.place))));
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

function showPage(index) {
  pageIndex = index;
  const start = index * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map(recordView));
  if (shown.length > 0 && index === 0) byId("list").firstChild.open = true;
  byId("range").textContent = shown.length ? words.range(start + 1, start + shown.length, matching.length) : page.nothing();
  byId("previous").disabled = index === 0;
  byId("next").disabled = start + PAGE_SIZE >= matching.length;
}

/** Fills each menu. A filter that has no menu is shown as a chip, which clears it. */
function showFilters() {
  const options = page.options();
  for (const [filter, choices] of Object.entries(options)) {
    // An option's value is JSON, since "" is both "no filter" and the name of an unnamed tool.
    const nodes = choices.map(([value, label]) => new Option(visible(label).textContent, JSON.stringify(value)));
    byId(filter).replaceChildren(new Option(words[filter], ""), ...nodes);
    byId(filter).value = JSON.stringify(chosen.get(filter)) ?? "";
    byId(filter).ariaLabel = words[filter];
  }
  const chip = ([filter, value]) => {
    const clear = () => {
      chosen.delete(filter);
      applyFilters();
      goToList();
    };
    const node = button("chip", clear, ...page.chipOf(filter, value), element("span", "muted", " ✕"));
    node.title = words.clearFilter;
    return node;
  };
  byId("chips").replaceChildren(...[...chosen].filter(([filter]) => !(filter in options)).map(chip));
}

function showList() {
  byId("search").placeholder = byId("search").ariaLabel = page.searchHint();
  const dropped = page.dropped().filter(Boolean);
  byId("dropped").hidden = dropped.length === 0;
  byId("dropped").textContent = [...dropped, words.complete].join("");
  findMatching();
  showFilters();
  showPage(pageIndex);
}

let searchTimer;
byId("search").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applyFilters, SEARCH_DELAY_MS);
});
for (const select of document.querySelectorAll(".filters select")) {
  select.addEventListener("change", () => {
    if (select.value) chosen.set(select.id, JSON.parse(select.value));
    else chosen.delete(select.id);
    applyFilters();
  });
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    showPage(pageIndex + step);
    goToList();
  });
}
byId("skip").addEventListener("click", goToList);
