// Recorded text may be hostile, so it only ever enters the page as text nodes.

/** In the order of `Level` in src/page/report.rs. */
const LEVELS = ["allow", "flag", "redact", "review", "deny", "error"];

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

/** A run of tag characters, or of one character that draws nothing, reorders text or passes for a space. */
const INVISIBLE = /([\u{E0020}-\u{E007E}]+)|(?![\t\n \u3000]|\r\n)([\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{DI}\u2800])\2*/gu;
/** Past this many in one text, they are named in plain text, since more elements would stall the page. */
const MAX_TAGS = 200;

function nameOfInvisible([run, tags, character]) {
  if (tags) return `${words.hiddenText}: ${tags.replace(/./gu, (tag) => String.fromCharCode(tag.codePointAt(0) - 0xe0000))}`;
  const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return run === character ? `U+${code}` : `U+${code} ×${run.length / character.length}`;
}

/** `text` with nothing hidden, isolated so that it can't reorder its neighbours. */
function visible(text) {
  const node = element("bdi");
  node.dir = "ltr";
  let end = 0;
  let tags = 0;
  for (const match of text.matchAll(INVISIBLE)) {
    if (++tags > MAX_TAGS) break;
    node.append(text.slice(end, match.index), element("span", "invisible", nameOfInvisible(match)));
    end = match.index + match[0].length;
  }
  node.append(text.slice(end).replace(INVISIBLE, (...match) => `⟨${nameOfInvisible(match)}⟩`));
  return node;
}

/** A message, whose names stand in backticks. */
function sentence(text) {
  const pieces = text.split(/`([^`]+)`/);
  if (pieces.length > MAX_TAGS) return visible(text);
  return element("span", "sentence", ...pieces.map((piece, index) => (index % 2 ? element("code", "", visible(piece)) : visible(piece))));
}

const code = (text) => element("code", "", visible(text));
const badge = (level) => element("span", `badge ${level}`, words[level]);

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

const data = JSON.parse(byId("data").textContent);
