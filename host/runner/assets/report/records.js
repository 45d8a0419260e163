// The list of records: filters, search and pages. Only one page of it is ever in the document.

const PAGE_SIZE = 25;
const SEARCH_DELAY_MS = 120;
const FILTERS = ["outcome", "tool", "rule"];
/** The strongest first, and records that couldn't be read after those that were stopped. */
const LIST_ORDER = ["deny", "review", "redact", "error", "flag"];

const records = data.rows
  .map(([level, id, file, line, notes, omitted, timeline]) => ({
    level: LEVELS[level],
    id,
    place: line ? `${data.shared[file]}:${line}` : data.shared[file],
    notes: notes.map((index) => data.shared[index]),
    omitted,
    timeline,
  }))
  .sort((a, b) => LIST_ORDER.indexOf(a.level) - LIST_ORDER.indexOf(b.level));

let matching = records;
let pageIndex = 0;

function searchable(record) {
  record.text ??= [
    record.id,
    record.place,
    ...record.notes.flatMap((note) => [note.tool, note.rule, note.message]),
    ...(record.timeline?.steps ?? []).flatMap((step) => [step.tool, ...step.fields.map((field) => field.text)]),
  ].join("\n").toLowerCase();
  return record.text;
}

/** An option's value is JSON, since "" is both "no filter" and the name of an unnamed tool. */
const chosen = (filter) => (byId(filter).value ? JSON.parse(byId(filter).value) : null);

function applyFilters() {
  const [outcome, tool, rule] = FILTERS.map(chosen);
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (note) => (tool === null || note.tool === tool) && (rule === null || note.rule === rule);
  matching = records.filter(
    (record) =>
      (outcome === null || record.level === outcome) &&
      ((tool === null && rule === null) || record.notes.some(isWanted)) &&
      terms.every((term) => searchable(record).includes(term)),
  );
  showPage(0);
}

/** Sets one filter, clears the others, and goes to the list. */
function filterBy(filter, value) {
  for (const name of FILTERS) byId(name).value = name === filter ? JSON.stringify(value) : "";
  byId("search").value = "";
  applyFilters();
  goToList();
}

function goToList() {
  byId("records").scrollIntoView();
  byId("records").focus({ preventScroll: true });
}

function recordView(record) {
  const [first] = record.notes;
  const others = record.notes.length - 1 + record.omitted;
  const summary = element(
    "summary",
    "",
    badge(record.level),
    element("span", "id", visible(record.id || record.place)),
    element("span", "cause", first?.tool && element("b", "", code(first.tool)), first && sentence(first.message)),
    element("span", "facts", first?.rule && visible(first.rule), others > 0 && ` +${number(others)}`),
  );
  const node = element("details", "record", summary);
  const fill = () => {
    const notes = record.timeline ? [timelineView(record.timeline, record.notes)] : record.notes.map((note) => noteView(note));
    const missing = [!record.timeline && words.noTimeline, record.omitted && words.moreFindings(record.omitted)];
    const remarks = missing.map((text) => text && element("p", "left-out", text));
    node.append(element("div", "story", ...notes, ...remarks, element("p", "facts", visible(record.place))));
  };
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

function showPage(index) {
  pageIndex = index;
  const start = index * PAGE_SIZE;
  const shown = matching.slice(start, start + PAGE_SIZE);
  byId("list").replaceChildren(...shown.map(recordView));
  if (shown.length > 0 && index === 0) byId("list").firstChild.open = true;
  const nothing = records.length ? words.noMatch : words.noFindings;
  byId("range").textContent = shown.length ? words.range(start + 1, start + shown.length, matching.length) : nothing;
  byId("previous").disabled = index === 0;
  byId("next").disabled = start + PAGE_SIZE >= matching.length;
}

function showRecords() {
  const hasFindings = ([, tool]) => tool.records.slice(1).some(Boolean);
  const options = {
    outcome: LIST_ORDER.map((level) => [level, words[level]]),
    tool: Object.entries(data.tools).filter(hasFindings).map(([name]) => [name, name || words.unnamed]),
    rule: Object.keys(data.rules).map((name) => [name, name]),
  };
  for (const filter of FILTERS) {
    const [select, value] = [byId(filter), byId(filter).value];
    const choices = options[filter].map(([value, label]) => new Option(visible(label).textContent, JSON.stringify(value)));
    select.replaceChildren(new Option(words[filter], ""), ...choices);
    select.value = value;
    select.ariaLabel = words[filter];
  }
  byId("search").placeholder = byId("search").ariaLabel = words.search;
  const { without_timeline, unlisted } = data;
  const dropped = [without_timeline && words.withoutTimeline(without_timeline), unlisted && words.unlisted(unlisted)];
  byId("dropped").hidden = !dropped.some(Boolean);
  byId("dropped").textContent = [...dropped.filter(Boolean), words.complete].join("");
  showPage(pageIndex);
}

let searchTimer;
byId("search").addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(applyFilters, SEARCH_DELAY_MS);
});
for (const filter of FILTERS) byId(filter).addEventListener("change", applyFilters);
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    showPage(pageIndex + step);
    goToList();
  });
}
