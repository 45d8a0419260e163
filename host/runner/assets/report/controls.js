// The policy's conditions and limits, with what the traffic made of each.

function conditionView({ tools, when, labels, calls, applied, in_doubt: inDoubt, doubt }) {
  const gives = labels.length > 0 && element("span", "facts", visible(words.givesLabels(labels)));
  const unsure = inDoubt > 0 && element("span", "facts", words.inDoubt(inDoubt), visible(doubt));
  const name = element("span", "control", element("span", "facts", visible(tools)), code(when), gives, unsure);
  const figure = calls ? [number(applied), element("span", "muted", ` / ${number(calls)}`)] : [element("span", "muted", words.neverCalled)];
  return element("li", "line", name, element("span", "figure", ...figure));
}

function limitView({ tools, limit, over, peak }) {
  const passed = over > 0 && element("span", "facts", words.overLimit(over));
  const name = element("span", "control", element("span", "facts", visible(tools)), code(limit.replaceAll("`", "")), passed);
  return element("li", "line", name, element("span", peak === null ? "figure muted" : "figure", peak === null ? words.neverCounted : `${number(peak)}%`));
}

function showControls() {
  for (const id of ["conditions", "limits"]) byId(id).hidden = data.conditions.length + data.limits.length === 0;
  fillPanel("conditions", data.conditions, conditionView, FIRST_BARS);
  fillPanel("limits", data.limits, limitView, FIRST_BARS);
}
