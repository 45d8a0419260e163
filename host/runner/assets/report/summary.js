// The counts: outcomes, the two charts, and the gaps between the policy and the traffic.

const FIRST_BARS = 8;
const FIRST_GAPS = 5;

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function share(count, total) {
  const percent = (100 * count) / (total || 1);
  if (percent > 99.9 && count < total) return ">99.9%";
  return count > 0 && percent < 0.1 ? "<0.1%" : `${Number(percent.toFixed(1))}%`;
}

function showOutcomes() {
  const total = sum(data.outcomes);
  const [clean, flagged] = data.outcomes;
  const tile = (level) => {
    const isAllow = level === "allow";
    const count = isAllow ? clean + flagged : data.outcomes[LEVELS.indexOf(level)];
    const flags = isAllow && flagged > 0 && element("span", "key flag", words.flagged(flagged));
    const content = [element("span", "key", words[level]), element("b", "", number(count)), element("span", "share", share(count, total), flags)];
    const node = button(`tile ${level}`, () => filterBy("outcome", isAllow ? "flag" : level), ...content);
    node.disabled = (isAllow ? flagged : count) === 0;
    return node;
  };
  byId("total").textContent = words.total(total);
  byId("tiles").replaceChildren(...LEVELS.filter((level) => level !== "flag").map(tile));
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

/** `bars` are `{name, label, counts}`. One that has a name and findings filters the list. */
function showChart(id, filter, bars) {
  const found = ({ counts }) => sum(counts.slice(1));
  const shown = bars.filter(({ counts }) => sum(counts) > 0).sort((a, b) => found(b) - found(a) || sum(b.counts) - sum(a.counts));
  const longest = Math.max(...shown.map(({ counts }) => sum(counts)));
  const view = (bar) => {
    const parts = LEVELS.map((level, index) => [level, bar.counts[index]]).filter(([, count]) => count > 0).reverse();
    const segments = parts.map(([level, count]) => {
      const segment = element("i", level);
      segment.style.width = `${(100 * count) / longest}%`;
      return segment;
    });
    const track = element("span", "track", ...segments);
    track.role = "img";
    track.title = parts.map(([level, count]) => `${words[level]} ${number(count)}`).join(", ");
    const allowed = filter === "tool" && element("span", "muted", ` / ${number(sum(bar.counts))}`);
    const figure = element("span", "figure", number(found(bar)), allowed);
    const row = button("row", () => filterBy(filter, bar.name), code(bar.label), track, figure);
    row.disabled = bar.name === undefined || found(bar) === 0;
    return element("li", "", row);
  };
  fillPanel(id, shown, view, FIRST_BARS);
}

function showGaps() {
  const calls = (count) => element("span", "figure muted", count ? words.calls(count) : words.neverCalled);
  const unfiredView = ({ tool, path, rule, calls: count }) => {
    const name = element("span", "", code(path ? `${tool} › ${path}` : tool), element("span", "facts", visible(rule)));
    return element("li", "line", name, calls(count));
  };
  byId("unfired").querySelector(".help").textContent = words.unfiredHelp(data.unfired.length, data.rule_count);
  // A rule whose tool was never called is the likelier mistake, such as a misspelt name.
  fillPanel("unfired", data.unfired.toSorted((a, b) => a.calls - b.calls), unfiredView, FIRST_GAPS);
  const unruled = data.unruled.toSorted((a, b) => data.tools[b].calls - data.tools[a].calls);
  fillPanel("unruled", unruled, (name) => element("li", "line", code(name), calls(data.tools[name].calls)), FIRST_GAPS);
}

function showSummary() {
  const facts = [data.digest.replace(/^sha256:/, "").slice(0, 12), data.mode === "monitor" && words.monitor];
  byId("policy").replaceChildren(code(data.policy), element("span", "facts", facts.filter(Boolean).join(" · ")));
  showOutcomes();
  const tools = Object.entries(data.tools).map(([name, tool]) => ({ name, label: name || words.unnamed, counts: tool.records }));
  showChart("by-tool", "tool", [...tools, { label: words.otherTools, counts: data.other_tools.records }]);
  showChart("by-rule", "rule", Object.entries(data.rules).map(([name, counts]) => ({ name, label: name, counts })));
  showGaps();
}
