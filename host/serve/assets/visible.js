// Traffic may be hostile, so it only ever enters a page as text nodes. Each page defines `words` and `INVISIBLE`.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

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
