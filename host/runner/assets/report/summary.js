// The counts: outcomes, charts, and the gaps between the policy and the traffic.

const FIRST_BARS = 8;
const FIRST_GAPS = 5;

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function share(count, total) {
  const percent = (100 * count) / (total || 1);
  if (percent > 99.9 && count < total) return ">99.9%";
  return count > 0 && percent < 0.1 ? "<0.1%" : `${Number(percent.toFixed(1))}%`;
}

/**
 * A tile counts the records that have a finding with its action, whatever else they have. Counted by their
 * outcome alone, the redactions in denied records would show nowhere. `allowed` is the first tile's filter.
 */
function showTiles({ outcomes, with_action: withAction, findings }, { allowed, overlap, isMonitor, remark }) {
  const total = sum(outcomes);
  const [clean, flagged] = outcomes;
  const countOf = (level) => (level === "allow" ? clean + flagged : (ACTIONS.includes(level) ? withAction : outcomes)[LEVELS.indexOf(level)]);
  const tile = (level) => {
    const [isAllow, count, found] = [level === "allow", countOf(level), findings[LEVELS.indexOf(level)]];
    const more = isAllow
      ? [flagged > 0 && element("span", "key flag", words.flagged(flagged)), remark && element("span", "", remark)]
      : [found > count && element("span", "", words.findings(found))];
    const content = [element("span", "key", levelName(level, isMonitor)), element("b", "", number(count)), element("span", "share", share(count, total), ...more)];
    const node = button(`tile ${level}`, () => filterBy("outcome", isAllow ? allowed : level), ...content);
    node.disabled = (isAllow && allowed === "flag" ? flagged : count) === 0;
    return node;
  };
  const levels = LEVELS.filter((level) => level !== "flag");
  byId("tiles").replaceChildren(...levels.map(tile));
  byId("overlap").textContent = overlap;
  byId("overlap").hidden = sum(levels.map(countOf)) <= total;
}

/** Fills a panel with its first items, and a button for the rest. */
function fillPanel(id, items, view, first) {
  const content = byId(id).querySelector(".content");
  const list = element("ul", "", ...items.slice(0, first).map(view));
  const showAll = () => {
    list.replaceChildren(...items.map(view));
    list.tabIndex = -1;
    content.replaceChildren(list);
    list.focus({ preventScroll: true });
  };
  content.replaceChildren(items.length ? list : element("p", "help", words.none));
  if (items.length > first) content.append(button("link", showAll, words.showAll(items.length)));
}

/** `bars` are `{name, label, note, counts}`. One with a name filters the list, if that has records for it. */
function showChart(id, filter, bars, { listsAll = false, choose = filterBy } = {}) {
  const found = ({ counts }) => sum(counts.slice(1));
  const isRest = (bar) => bar.name === undefined;
  const shown = bars.filter(({ counts }) => sum(counts) > 0).sort((a, b) => isRest(a) - isRest(b) || found(b) - found(a) || sum(b.counts) - sum(a.counts));
  const longest = Math.max(1, ...shown.filter((bar) => !isRest(bar)).map(({ counts }) => sum(counts)));
  const view = (bar) => {
    const parts = LEVELS.map((level, index) => [level, bar.counts[index]]).filter(([, count]) => count > 0).reverse();
    const segments = parts.map(([level, count]) => {
      const segment = element("i", level);
      segment.style.width = `${(100 * count) / Math.max(longest, sum(bar.counts))}%`;
      return segment;
    });
    const track = element("span", "track", ...segments);
    track.role = "img";
    track.title = parts.map(([level, count]) => `${words[level]} ${number(count)}`).join(", ");
    const allowed = filter !== "rule" && element("span", "muted", ` / ${number(sum(bar.counts))}`);
    const figure = element("span", "figure", number(found(bar)), allowed);
    const row = button("row", () => choose(filter, bar.name), element("span", "", code(bar.label), bar.note && element("span", "facts", visible(bar.note))), track, figure);
    row.disabled = isRest(bar) || (found(bar) === 0 && !listsAll);
    return element("li", "", row);
  };
  fillPanel(id, shown, view, FIRST_BARS);
}

function showGaps() {
  const calls = (count) => element("span", "figure muted", count ? words.calls(count) : words.neverCalled);
  const unfiredView = ({ tool, path, rule, line, calls: count }) => {
    const name = element("span", "", code(path ? `${tool} › ${path}` : tool), element("span", "facts", visible(rule)));
    const figure = calls(count);
    if (line) figure.prepend(element("span", "at", words.atLine(line)));
    return element("li", "line", name, figure);
  };
  byId("unfired").querySelector(".help").textContent = words.unfiredHelp(data.unfired.length, data.rule_count);
  // A rule whose tool was never called is the likelier mistake, such as a misspelt name.
  fillPanel("unfired", data.unfired.toSorted((a, b) => a.calls - b.calls), unfiredView, FIRST_GAPS);
  const unruled = data.unruled.toSorted(([, a], [, b]) => b - a);
  fillPanel("unruled", unruled, ([name, count]) => element("li", "line", code(name), calls(count)), FIRST_GAPS);
}

function showPolicy() {
  const facts = [shortDigest(data.digest), data.mode === "monitor" && words.monitor];
  byId("policy").replaceChildren(code(data.policy), element("span", "facts", facts.filter(Boolean).join(" · ")));
}
