// One finding: its message, the policy's lines behind it, its sentence, and the lines that would allow it.

/** An operator's own message, and one from an earlier release, has only one language. */
const messageOf = (note) => (language === "en" ? note.message : (note.message_zh ?? note.message));

function quoteView(quote) {
  if (quote.default) return element("div", "listing", element("div", "cited", element("span", "number", words.byDefault), code(quote.default)));
  const lineView = ({ number, text, is_cause: isCause }) => element("div", isCause ? "cited" : "", element("span", "number", `${number}`), code(text));
  return element("div", "listing", ...quote.lines.map(lineView));
}

function remedyView({ advice, lines, is_tried: isTried }, index) {
  const block = lines && element("pre", "lines", code(lines.trimEnd()));
  const copy = lines && navigator.clipboard && button("link copy", () => navigator.clipboard.writeText(lines).then(() => (copy.textContent = words.copied), () => getSelection().selectAllChildren(block)), words.copy);
  const said = element("p", "", index > 0 && words.or, sentence(language === "en" ? advice.en : advice.zh));
  return element("div", "remedy", said, block && element("div", "paste", block, copy), !isTried && element("p", "left-out", words.untried));
}

/** The rows of a list of terms. One with nothing to say is left out. */
function termsView(className, rows) {
  const nodes = rows.filter(([, ...parts]) => parts.some(Boolean)).flatMap(([term, ...parts]) => [element("dt", "", term), element("dd", "", ...parts)]);
  return nodes.length > 0 && element("dl", className, ...nodes);
}

function explanationView(note, remark) {
  const [quotes, remedies] = [data.shared[note.quotes], note.action === "flag" ? undefined : data.shared[remark.remedies]];
  const cause = quotes?.length === 0 && element("p", "muted", words.builtIn);
  const loose = remedies?.length === 0 && element("p", "muted", words.noRemedy);
  return termsView("why", [
    [words.policyLine, cause, ...(quotes ?? []).map(quoteView)],
    [note.rule === "suspect_origin" ? words.cameFrom : words.sentence, remark.sentence && element("q", "", visible(remark.sentence))],
    [words.toAllow, loose, ...(remedies ?? []).map(remedyView)],
  ]);
}

const effectNames = (effects) => effects.map((effect) => (Object.hasOwn(words.effect, effect) ? words.effect[effect] : effect));

function noteView(note, remark = {}, isMonitor = false) {
  const facts = [note.rule, note.layer?.toUpperCase(), typeof remark.score === "number" && words.score(remark.score)];
  return element(
    "div",
    "note",
    badge(note.action, isMonitor),
    sentence(messageOf(note)),
    element("span", "facts", visible(facts.filter(Boolean).join(" · "))),
    remark.effects && element("p", "effects", visible(words.effects(effectNames(remark.effects)))),
    remark.reason && element("p", "", note.rule === "judge" ? words.judgeSaid : words.cause, visible(remark.reason)),
    explanationView(note, remark),
  );
}
