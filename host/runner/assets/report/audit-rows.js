// One request of an audit log: its row, and what the row opens to.

/** Times are in UTC, as the log has them, so that a time on the page can be found in the log. */
const timeOf = (milliseconds) => new Date(milliseconds).toISOString().replace("T", " ").slice(0, -5);

/** The same as a name among the deciders in src/audit/tally.rs. */
const deciderOf = ({ by, layer }) => by || (layer === "l3" ? "" : "?");
const deciderLabel = (name) => (name === "?" ? words.unknown : name || words.theJudge);

/** They are in the order of their times. */
const requests = data.rows.map((row) => {
  const shared = (indexes = []) => indexes.map((index) => data.shared[index]);
  return {
    principal: "",
    session: "",
    decisions: [],
    omitted: 0,
    ...row,
    ...data.shared[row.source],
    level: LEVELS[row.level],
    when: row.time === undefined ? "" : timeOf(row.time),
    place: `${data.shared[row.file]}:${row.line}`,
    notes: shared(row.notes),
    remarks: shared(row.remarks),
    calls: shared(row.calls).map((call) => ({ ...call, action: call.outcome })),
  };
});

const routeOf = ({ host, event, method, path, tool, status }) => [host, event, method, path, tool, status && `→ ${status}`].filter(Boolean).join(" ");

function requestBadge(request, action) {
  if (request.overload) return element("span", "badge error", words.overload);
  return request.unchecked ? element("span", "badge error", words.unchecked) : badge(action, request.monitor);
}

/** What a row says where it has no finding to show: the calls and who decided them, or else the route. */
function activityView(request) {
  const calls = request.calls.filter(isWanted);
  const tools = [...new Set(calls.map((call) => call.tool))].slice(0, 3).map((tool) => element("b", "", code(tool)));
  const effects = effectNames([...new Set(calls.flatMap((call) => call.effects ?? []))]);
  const said = request.decisions.map((decision) => `${decision.allowed ? words.approved : words.refused}: ${deciderLabel(deciderOf(decision))}`);
  const text = tools.length ? [effects.join(", "), ...new Set(said)].filter(Boolean).join(" · ") : routeOf(request);
  return [element("span", "cause", ...tools, element("span", "muted", visible(text))), element("span", "facts", request.unfinished && words.traits.unfinished)];
}

function requestSummary(request, head) {
  const isNarrowed = chosen.has("tool") || chosen.has("rule") || ACTIONS.includes(chosen.get("outcome"));
  const action = isNarrowed ? (head ?? request.calls.find(isWanted))?.action : undefined;
  const who = element("span", "id", element("time", "", request.when), element("span", "principal", visible(request.principal || request.session || request.id)));
  return [requestBadge(request, action ?? request.level), who, ...(head ? causeView(request, head) : activityView(request))];
}

function requestStory(request) {
  const follow = (filter, label = request[filter]) => request[filter] && button("link follow", () => followBy(filter, request[filter]), code(label));
  const isOther = data.digest && request.policy !== data.digest;
  const callView = ({ tool, outcome, effects, declared }) => {
    const how = effects?.length ? ` (${declared ? words.declared : words.inferred})` : "";
    return element("p", "call", badge(outcome, request.monitor), code(tool), effects && element("span", "facts", visible(words.effects(effectNames(effects)) + how)));
  };
  const decisionView = (decision) => {
    const verdict = element("span", `badge ${decision.allowed ? "allow" : "deny"}`, decision.allowed ? words.approved : words.refused);
    return element("p", "call", verdict, code(decision.tool), visible(deciderLabel(deciderOf(decision))), element("span", "facts", visible(decision.reason || decision.approval_id)));
  };
  const { names } = words;
  const facts = termsView("details", [
    [names.id, request.id && code(request.id)],
    [names.principal, follow("principal")],
    [names.session, follow("session")],
    [names.trace, follow("trace")],
    [names.client, request.client && code(request.client)],
    [names.route, routeOf(request) && code(routeOf(request))],
    [names.policy, follow("policy", shortDigest(request.policy)), request.monitor && element("span", "facts", ` ${words.monitor}`)],
    [names.calls, ...request.calls.map(callView)],
    [names.decisions, ...request.decisions.map(decisionView)],
  ]);
  const findingView = (note, index) => {
    const view = noteView(note, request.remarks[index], request.monitor);
    if (note.tool) view.firstChild.after(element("b", "", code(note.tool)));
    return element("div", `finding marked ${note.action}`, view);
  };
  const caveat = isOther && request.notes.some((note) => note.rule) && (request.policy ? words.policyDiffers : words.policyUnknown);
  return [
    request.unfinished && element("p", "notice", words.unfinished),
    facts,
    caveat && element("p", "notice", caveat),
    ...request.notes.map(findingView),
    request.omitted && element("p", "left-out", words.moreParts(request.omitted)),
  ];
}
