// One record as a timeline, with each finding on its field and a line from a value's source to its use.

/** A shorter value would be found in its source by chance. */
const MIN_TRACED_LENGTH = 4;

/** `text`, with the first of `values` that it holds highlighted. */
function highlighted(text, values) {
  const value = values.find((value) => value.length >= MIN_TRACED_LENGTH && text.includes(value));
  if (!value) return [visible(text)];
  const start = text.indexOf(value);
  return [visible(text.slice(0, start)), element("mark", "", visible(value)), visible(text.slice(start + value.length))];
}

/** A field's text, with the sentences that its findings point to set off. */
function fieldText({ text, sentences = [] }, values) {
  const nodes = [];
  let done = 0;
  for (const [start, end] of sentences) {
    nodes.push(...highlighted(text.slice(done, start), values));
    nodes.push(element("span", "offending", ...highlighted(text.slice(start, end), values)));
    done = end;
  }
  return [...nodes, ...highlighted(text.slice(done), values)];
}

/** For each finding, the steps and fields that it is on, and those that its value came from. */
function placesOf(timeline, notes) {
  const places = notes.map(() => ({ finding: [], source: [] }));
  for (const step of timeline.steps) {
    for (const holder of [step, ...step.fields]) {
      for (const [role, index] of (holder.marks ?? []).flatMap(Object.entries)) places[index][role].push({ step, holder });
    }
  }
  return places;
}

function timelineView(timeline, notes, remarks) {
  const places = placesOf(timeline, notes);
  const nodes = new Map();

  function jump(label, { step, holder }) {
    const go = () => {
      nodes.get(holder).scrollIntoView({ block: "center" });
      nodes.get(holder).focus({ preventScroll: true });
    };
    return button("link jump", go, `${label} `, code([step.tool || words[step.kind], holder.path].filter(Boolean).join(" › ")));
  }

  /** Adds to the node of a step or a field what its marks say. */
  function annotate(node, step, holder) {
    const marks = holder.marks ?? [];
    const levels = marks.filter((mark) => "finding" in mark).map((mark) => LEVELS.indexOf(notes[mark.finding].action));
    if (marks.length === 0) return node;
    node.classList.add("marked", levels.length ? LEVELS[Math.max(...levels)] : "source");
    node.tabIndex = -1;
    nodes.set(holder, node);
    const links = new Map();
    for (const [role, index] of marks.flatMap(Object.entries)) {
      const { finding, source } = places[index];
      if (role === "source") {
        if (finding[0]) links.set(finding[0].holder, jump(`↓ ${words.ledTo}`, finding[0]));
        continue;
      }
      // A finding on a list is on each of its elements, and is spelled out once.
      if (finding.findLast((place) => place.step === step).holder !== holder) continue;
      // A reply has one finding for each link, and they all say the same.
      if (notes.some((note, earlier) => earlier < index && note === notes[index] && step.kind === "reply")) continue;
      node.append(noteView(notes[index], remarks[index]));
      if (finding.some((place) => place.step !== step)) node.append(element("p", "left-out", words.uncertain));
      if (source[0]) links.set(source[0].holder, jump(`↑ ${words.cameFrom}`, source[0]));
    }
    node.append(...links.values());
    return node;
  }

  function fieldView(step, field) {
    const linked = (field.marks ?? []).map((mark) => places[mark.source ?? mark.finding]).filter(({ source }) => source.length);
    const values = linked.flatMap(({ finding }) => finding.map(({ holder }) => holder.text ?? ""));
    const path = field.path && element("span", "path", visible(field.path));
    const cut = field.cut && element("p", "left-out", words.cut(field.cut));
    return annotate(element("div", "field", path, element("div", "text", ...fieldText(field, values), cut)), step, field);
  }

  function stepView(step) {
    const title = element("div", "who", element("span", "", words[step.kind]), step.tool && code(step.tool));
    const more = step.more_fields && element("p", "left-out", words.moreFields(step.more_fields));
    const fields = element("div", "fields", ...step.fields.map((field) => fieldView(step, field)), more);
    return element("li", `step ${step.kind}`, title, annotate(fields, step, step));
  }

  const gap = (count) => count && element("li", "gap left-out", words.moreSteps(count));
  const steps = timeline.steps.flatMap((step) => [gap(step.steps_before), stepView(step)]);
  const unplaced = notes.map((note, index) => places[index].finding.length === 0 && noteView(note, remarks[index]));
  const view = element("div", "timeline", element("ol", "", ...steps, gap(timeline.steps_after)), ...unplaced);
  const linked = places.filter(({ source, finding }) => source[0] && finding[0]);
  drawTraces(view, linked.map(({ source, finding }) => [nodes.get(source[0].holder), nodes.get(finding[0].holder)]));
  return view;
}

/** Draws an arrow in the margin from the first node of each pair to the second. */
function drawTraces(view, pairs) {
  const traces = pairs.map(() => view.appendChild(element("div", "trace")));
  const middle = (node) => node.getBoundingClientRect().top - view.getBoundingClientRect().top + 16;
  const place = ([from, to], index) => {
    traces[index].style.top = `${middle(from)}px`;
    traces[index].style.height = `${middle(to) - middle(from)}px`;
  };
  if (pairs.length > 0) new ResizeObserver(() => pairs.forEach(place)).observe(view);
}
