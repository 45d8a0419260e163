// The replay page: what it adds to the shared counts and list.

const replayed = data.rows
  .map(([level, id, file, line, notes, omitted, timeline, remarks]) => ({
    level: LEVELS[level],
    id,
    place: line ? `${data.shared[file]}:${line}` : data.shared[file],
    notes: notes.map((index) => data.shared[index]),
    remarks: remarks.map((index) => data.shared[index]),
    omitted,
    timeline,
  }))
  .sort((a, b) => LIST_ORDER.indexOf(a.level) - LIST_ORDER.indexOf(b.level));

const page = {
  kind: "replay",
  records: replayed,
  select: (records) => records,
  searchHint: () => words.search,
  nothing: () => (replayed.length ? words.noMatch : words.noFindings),
  dropped: () => [data.without_timeline && words.withoutTimeline(data.without_timeline), data.unlisted && words.unlisted(data.unlisted)],

  textsOf: ({ timeline, remarks }) => [
    ...remarks.map((remark) => remark.sentence),
    ...(timeline?.steps ?? []).flatMap((step) => [step.tool, ...step.fields.map((field) => field.text)]),
  ],

  options() {
    const hasFindings = ([, tool]) => tool.records.slice(1).some(Boolean);
    return {
      outcome: LIST_ORDER.map((level) => [level, words[level]]),
      tool: Object.entries(data.tools).filter(hasFindings).map(([name]) => [name, name || words.unnamed]),
      rule: Object.keys(data.rules).map((name) => [name, name]),
    };
  },

  summaryOf: (record, head) => [badge(head?.action ?? record.level), element("span", "id", visible(record.id || record.place)), ...causeView(record, head)],

  storyOf({ timeline, notes, remarks, omitted }) {
    const told = timeline ? [timelineView(timeline, notes, remarks)] : notes.map((note, index) => noteView(note, remarks[index]));
    const isUnexplained = (note, index) => note.rule && remarks[index]?.remedies === undefined;
    const missing = [!timeline && words.noTimeline, notes.some(isUnexplained) && words.unexplained, omitted && words.moreFindings(omitted)];
    return [...told, ...missing.map((text) => text && element("p", "left-out", text))];
  },

  showSummary() {
    showPolicy();
    byId("total").textContent = words.total(sum(data.outcomes));
    showTiles(data, { allowed: "flag", overlap: words.overlap });
    const tools = Object.entries(data.tools).map(([name, tool]) => ({ name, label: name || words.unnamed, counts: tool.records }));
    showChart("by-tool", "tool", [...tools, { label: words.otherTools, counts: data.other_tools.records }]);
    showChart("by-rule", "rule", Object.entries(data.rules).map(([name, counts]) => ({ name, label: name, counts })));
    showGaps();
    showControls();
  },
};
