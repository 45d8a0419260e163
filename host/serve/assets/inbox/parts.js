// Small parts that every view uses.

const byId = (id) => document.getElementById(id);

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

/** A screen reader repeats a live region whenever it is written, and a write clears the person's selection. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function setHidden(node, isHidden) {
  if (node.hidden !== isHidden) node.hidden = isHidden;
}

/** A closed section whose content is made only when it is first opened. */
function folded(className, title, makeContent) {
  const node = element("details", className, element("summary", "", title));
  node.addEventListener("toggle", () => node.append(...makeContent()), { once: true });
  return node;
}

const part = (title, ...content) => element("section", "part", element("h3", "", title), ...content);

/** A length of time, as exact as a person needs it: "45 s", "12 min", "2 h 5 min" or "1 d 3 h". */
function duration(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  let amounts = { seconds };
  if (days > 0) amounts = { days, hours: hours % 24 };
  else if (hours > 0) amounts = { hours, minutes: minutes % 60 };
  else if (minutes > 1) amounts = { minutes };
  const written = Object.entries(amounts).filter(([, amount], index) => index === 0 || amount > 0);
  return written.map(([unit, amount]) => `${amount} ${words.units[unit]}`).join(" ");
}

const DATE_FORMAT = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

function timestamp(milliseconds) {
  const node = element("time", "", DATE_FORMAT.format(milliseconds));
  node.dateTime = new Date(milliseconds).toISOString();
  return node;
}
