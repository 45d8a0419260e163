// Traffic may be hostile, so it only ever enters a page as text nodes. Each page defines `words`.

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

/** Past this many in one text, they are named in plain text, since more elements would stall the page. */
const MAX_TAGS = 200;

/**
 * Characters that draw nothing, reorder text or pass for a space. A match with a group is hidden text. A match
 * with none is an everyday use of such characters, and is left as it stands.
 */
const UNSEEN_CHARACTERS = (() => {
  const pictograph = String.raw`\p{Extended_Pictographic}[\p{Emoji_Modifier}\uFE0E\uFE0F]?`;
  const joiningScript = String.raw`[\p{Script=Arabic}\u0900-\u0DFF]`;
  const asTags = (name) => String.fromCodePoint(...[...name].map((letter) => 0xe0000 + letter.codePointAt(0)));
  const everyday = [
    String.raw`\r\n`,
    // Only these three flags are spelled in tags. Any other spelling could carry a message.
    String.raw`\u{1F3F4}(?:${["gbeng", "gbsct", "gbwls"].map(asTags).join("|")})\u{E007F}`,
    String.raw`${pictograph}(?:\u200D${pictograph}){0,4}`,
    String.raw`[0-9#*]\uFE0F\u20E3`,
    // Persian and the scripts of India spell words with joiners.
    String.raw`[\u200C\u200D](?<=${joiningScript}.)(?=${joiningScript})`,
  ];
  const tags = String.raw`([\u{E0020}-\u{E007E}]+)`;
  const run = String.raw`(?![\t\n \u3000])([\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{DI}\u2800])\2*`;
  return new RegExp([...everyday, tags, run].join("|"), "gu");
})();

/** Words of a right-to-left script, with the spaces and punctuation between them but never a digit. */
const RIGHT_TO_LEFT_WORDS = (() => {
  const letter = String.raw`[[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFF\u{10800}-\u{10FFF}\u{1E800}-\u{1EFFF}]&&[\p{L}\p{M}]]`;
  return new RegExp(String.raw`${letter}(?:[ ,'"\u060C\u200C\u200D]{0,3}${letter}){0,2000}`, "gv");
})();

const isUnseenMatch = ([, tags, character]) => Boolean(tags || character);

function nameOfInvisible([run, tags, character]) {
  if (tags) return `${words.hiddenText}: ${tags.replace(/./gu, (tag) => String.fromCharCode(tag.codePointAt(0) - 0xe0000))}`;
  const code = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return run === character ? `U+${code}` : `U+${code} ×${run.length / character.length}`;
}

function inStoredOrder(...children) {
  const node = element("bdi", "", ...children);
  node.dir = "ltr";
  node.style.unicodeBidi = "isolate-override";
  return node;
}

/** Chromium lays out a long line that mixes scripts in quadratic time, unless it comes in separate pieces. */
function inPieces(text) {
  if (text.length <= 1000) return [text];
  return text.match(/[^]{1,1000}(?:[ \n]|$)|[^]{1,1000}/gu).map((piece) => inStoredOrder(piece));
}

/**
 * `text` with nothing hidden, in the order in which it is stored. Left to the browser, one Hebrew letter would
 * swap the groups of digits that follow it. So only words run from right to left, each run in its own place.
 */
function visible(text) {
  const node = inStoredOrder();
  let runs = 0;
  const appendPlain = (plain) => {
    let end = 0;
    for (const match of plain.matchAll(RIGHT_TO_LEFT_WORDS)) {
      if (++runs > MAX_TAGS) break;
      node.append(...inPieces(plain.slice(end, match.index)), element("bdi", "right-to-left", match[0]));
      end = match.index + match[0].length;
    }
    node.append(...inPieces(plain.slice(end)));
  };

  let end = 0;
  let tags = 0;
  for (const match of text.matchAll(UNSEEN_CHARACTERS)) {
    if (!isUnseenMatch(match)) continue;
    if (++tags > MAX_TAGS) break;
    appendPlain(text.slice(end, match.index));
    node.append(element("span", "invisible", nameOfInvisible(match)));
    end = match.index + match[0].length;
  }
  const inPlainText = (...match) => (isUnseenMatch(match) ? `⟨${nameOfInvisible(match)}⟩` : match[0]);
  appendPlain(tags > MAX_TAGS ? text.slice(end).replace(UNSEEN_CHARACTERS, inPlainText) : text.slice(end));
  return node;
}

/** A message, whose names stand in backticks. */
function sentence(text) {
  const pieces = text.split(/`([^`]+)`/);
  if (pieces.length > MAX_TAGS) return visible(text);
  return element("span", "sentence", ...pieces.map((piece, index) => (index % 2 ? element("code", "", visible(piece)) : visible(piece))));
}
