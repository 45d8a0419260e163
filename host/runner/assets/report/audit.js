// The audit page: what it adds to the shared counts and list.

/** Counts come in two halves: the requests under an enforced policy, and those in monitor mode. */
const [ENFORCED, MONITORED] = [0, 1];
const modesInLog = [ENFORCED, MONITORED].filter((mode) => sum(data.outcomes[mode]) > 0);
let modes = modesInLog;
let isOldestFirst = data.find !== null;

const inModes = (halves) => LEVELS.map((_, level) => sum(modes.map((mode) => halves[mode][level])));

const TRAITS = {
  found: (request) => request.notes.some((note) => note.rule),
  called: (request) => request.calls.length > 0,
  decided: (request) => request.decisions.length > 0,
  failed: (request) => request.notes.some((note) => !note.rule),
  overload: (request) => request.overload,
  unfinished: (request) => request.unfinished,
  unchecked: (request) => request.unchecked,
};

function passes(request, filter, value) {
  if (filter === "trait") return TRAITS[value](request);
  if (filter === "decider") return request.decisions.some((decision) => deciderOf(decision) === value);
  if (filter === "cause") return request.notes.some((note) => !note.rule && note.message === value);
  return !["principal", "session", "trace", "policy"].includes(filter) || request[filter] === value;
}

/** Someone's requests are a story, so they are told from the start. */
function followBy(filter, value) {
  isOldestFirst = filter !== "policy";
  filterBy(filter, value);
}

/** A bar for each name. The last of `names` has no name, and stands for all that the page leaves out. */
function barsOf(names, labelOf = (name) => name || words.unknown, noteOf = () => undefined) {
  const bar = ([name, halves]) => (name === null ? { label: words.allOthers } : { name, label: labelOf(name), note: noteOf(name) });
  return names.map((entry) => ({ ...bar(entry), counts: inModes(entry[1]) }));
}

function showNotices() {
  const monitored = data.outcomes[MONITORED];
  const would = ["deny", "review", "redact"].map((level) => monitored[LEVELS.indexOf(level)]);
  const places = data.first_damaged.map(([place]) => place).join(", ") + (data.damaged > data.first_damaged.length ? ", …" : "");
  const notices = [
    modes.includes(MONITORED) && ["monitored", words.monitored(sum(monitored), ...would)],
    data.of_other_policies && ["other-policies", words.otherPolicies(data.of_other_policies)],
    data.unfinished && ["unfinished", words.unfinishedCalls(data.unfinished), " ", button("link", () => filterBy("trait", "unfinished"), words.show)],
    data.damaged && ["damaged", words.damaged(data.damaged), code(places)],
  ];
  byId("notices").replaceChildren(...notices.filter(Boolean).map(([name, ...parts]) => element("p", `notice ${name}`, ...parts)));
}

function showCauses(id, names) {
  const bars = barsOf(names).filter(({ counts }) => sum(counts) > 0);
  const view = ({ name, label, counts }) => {
    const row = button("line", () => filterBy("cause", name), sentence(label), element("span", "figure", number(sum(counts))));
    row.disabled = name === undefined;
    return element("li", "", row);
  };
  fillPanel(id, bars, view, FIRST_GAPS);
  return bars.length;
}

function showCharts() {
  const effectsOf = (tool) => Object.hasOwn(data.calls, tool) && effectNames(data.calls[tool].effects).join(", ");
  const givenOrNot = (digest) => data.digest && digest && (digest === data.digest ? words.thisPolicy : words.anotherPolicy);
  const any = { listsAll: true };
  showChart("by-rule", "rule", barsOf(data.rules), any);
  showChart("by-tool", "tool", barsOf(data.tools, (name) => name || words.unnamed, effectsOf), any);
  showChart("by-principal", "principal", barsOf(data.principals), { ...any, choose: followBy });
  showChart("by-session", "session", barsOf(data.sessions), { ...any, choose: followBy });
  showChart("by-decider", "decider", barsOf(data.deciders, deciderLabel), any);
  showChart("by-policy", "policy", barsOf(data.policies, (digest) => shortDigest(digest) || words.unknown, givenOrNot), any);
  const faults = showCauses("errors", data.errors) + showCauses("overloads", data.overloads);
  for (const id of ["errors", "overloads"]) byId(id).hidden = faults === 0;
  for (const id of ["unfired", "unruled"]) byId(id).hidden = !data.digest;
  if (data.digest) showGaps();
}

const page = {
  kind: "audit",
  records: requests,
  searchHint: () => words.searchLog,
  nothing: () => (requests.length ? words.noRequest : words.emptyLog),
  summaryOf: requestSummary,
  storyOf: requestStory,

  select(records) {
    const filters = [...chosen];
    const selected = records.filter((request) => modes.includes(request.monitor ? MONITORED : ENFORCED) && filters.every(([filter, value]) => passes(request, filter, value)));
    byId("order").textContent = isOldestFirst ? words.oldestFirst : words.newestFirst;
    return isOldestFirst ? selected : selected.reverse();
  },

  dropped() {
    const total = sum(data.outcomes.flat());
    return [requests.length < total && words.listedOnly(requests.length, total, data.max_rows)];
  },

  textsOf: (request) => [
    ...["principal", "session", "trace", "client", "policy", "when"].map((name) => request[name]),
    request.time !== undefined && new Date(request.time).toISOString(),
    routeOf(request),
    ...request.calls.flatMap((call) => [call.tool, ...(call.effects ?? [])]),
    ...request.decisions.flatMap((decision) => [decision.by, decision.approval_id]),
  ].filter(Boolean),

  options() {
    const named = (names) => names.filter(([name]) => name !== null).map(([name]) => [name, name || words.unnamed]).sort();
    return {
      outcome: [...LIST_ORDER, "allow"].map((level) => [level, words[level]]),
      tool: named(data.tools),
      rule: named(data.rules),
      trait: Object.entries(words.traits),
    };
  },

  chipOf(filter, value) {
    const label = filter === "decider" ? deciderLabel(value) : (filter === "policy" ? shortDigest(value) : value) || words.unknown;
    return [element("span", "muted", `${words.names[filter]} `), code(label)];
  },

  showSummary() {
    if (data.digest) showPolicy();
    const [outcomes, with_action, findings, unchecked] = [data.outcomes, data.with_action, data.findings, data.unchecked].map(inModes);
    byId("total").textContent = words.requestTotal(sum(outcomes));
    const scope = [data.times && words.period(...data.times.map(timeOf)), data.find !== null && words.only(data.find)];
    byId("period").replaceChildren(visible(scope.filter(Boolean).join(" · ")));
    const choices = words.modes.map((label, mode) => new Option(label, mode, false, modes.length === 1 && modes[0] === mode));
    byId("mode").replaceChildren(new Option(words.mode, ""), ...choices);
    byId("mode").ariaLabel = words.mode;
    byId("mode").hidden = modesInLog.length < 2;
    showNotices();
    const isMonitor = modes.length === 1 && modes[0] === MONITORED;
    const remark = sum(unchecked) > 0 && words.notChecked(sum(unchecked));
    showTiles({ outcomes, with_action, findings }, { allowed: "allow", overlap: words.requestOverlap, isMonitor, remark });
    showCharts();
    const files = data.files.slice(0, 20).join(", ") + (data.files.length > 20 ? ", …" : "");
    byId("sources").replaceChildren(words.sources(data.files.length), visible(files), data.other_lines ? words.otherLines(data.other_lines) : "");
  },
};

byId("mode").addEventListener("change", ({ target }) => {
  modes = target.value ? [Number(target.value)] : modesInLog;
  page.showSummary();
  applyFilters();
});
byId("order").addEventListener("click", () => {
  isOldestFirst = !isOldestFirst;
  applyFilters();
});
