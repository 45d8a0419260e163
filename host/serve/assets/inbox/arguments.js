// A call's arguments: whole and exact for the open call, and in a few words for a row.

/** Arguments with more values, or more text in their paths, are shown as their JSON text. */
const MAX_VALUES = 2000;
const MAX_PATH_CHARACTERS = 200_000;
const PREVIEW_VALUES = 4;
const PREVIEW_CHARACTERS = 80;

/** A string's closing quote is optional, since a list's arguments may be cut short. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;
const JSON_ESCAPE = /\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g;
const PLAIN_KEY = /^[\p{L}\p{N}_-]+$/u;
const NO_BREAK_SPACES = ["\u00a0", "\u202f"];

/** JSON text with its escapes read. Unlike JSON.parse, this also takes text that is cut short. */
const unescaped = (json) => json.replace(JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`));
const textOf = (token) => (token.startsWith('"') ? unescaped(token.replace(/^"|"$/g, "")) : token);

function pathOf(steps) {
  const written = steps.map((step) => (typeof step === "string" && PLAIN_KEY.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return written.join("").replace(/^\./, "") || "$";
}

/**
 * Each value of a JSON text as its path and its own token, or null if there are too many.
 * JSON.parse would round numbers and keep one of two equal keys.
 */
function leaves(json) {
  const [found, steps] = [[], []];
  let room = MAX_PATH_CHARACTERS;
  for (const [token] of json.matchAll(JSON_TOKEN)) {
    const last = steps.length - 1;
    if (token === "{" || token === "[") steps.push(token === "[" ? 0 : null);
    else if (token === "}" || token === "]") steps.pop();
    else if (token === ",") steps[last] = typeof steps[last] === "number" ? steps[last] + 1 : null;
    else if (steps[last] === null) steps[last] = textOf(token);
    else if (token !== ":") {
      const path = pathOf(steps);
      room -= path.length;
      if (found.push({ path, token }) > MAX_VALUES || room < 0) return null;
    }
  }
  return found;
}

function valueView(token) {
  if (token.startsWith('"')) return element("dd", "", element("span", "value string", visible(JSON.parse(token))));
  // A reading aid beside the exact digits, since one zero too many is easy to miss.
  const isLong = /^-?\d{5,30}(\.\d+)?$/.test(token);
  const grouped = isLong && element("span", "grouped", token.replace(/\d+/, (digits) => BigInt(digits).toLocaleString("en")));
  return element("dd", "", element("span", "value literal", token), grouped);
}

/** A no-break space gets its tag but no warning, since ordinary mail is full of them. */
function hasHiddenText(text) {
  for (const match of text.matchAll(UNSEEN_CHARACTERS)) {
    if (isUnseenMatch(match) && !NO_BREAK_SPACES.includes(match[2])) return true;
  }
  return false;
}

const hasRightToLeftAmongDigits = (text) => text.search(RIGHT_TO_LEFT_WORDS) >= 0 && /\p{Nd}/u.test(text);

function warningsAbout(texts) {
  const warnings = [texts.some(hasHiddenText) && words.hasHidden, texts.some(hasRightToLeftAmongDigits) && words.hasRightToLeft];
  return warnings.filter(Boolean).map((warning) => element("p", "warning", warning));
}

/** The nodes that show all of `json`, and warn of what a reader could miss in it. */
function argumentsView(json) {
  if (/^\s*\{\s*\}\s*$/.test(json)) return [element("p", "muted", words.noArguments)];
  let values = null;
  try {
    JSON.parse(json);
    values = leaves(json);
  } catch {
    // Another submitter than Toolrail may send any text, and it is still shown whole.
  }
  if (!values) return [element("pre", "arguments", visible(json)), ...warningsAbout([unescaped(json)])];
  const row = ({ path, token }) => element("div", "", element("dt", "", visible(path)), valueView(token));
  const texts = values.flatMap(({ path, token }) => [path, textOf(token)]);
  return [element("dl", "arguments", ...values.map(row)), ...warningsAbout(texts)];
}

/** Text for one line. It is cut between characters, since half of one would be shown as a hidden one. */
function shortened(text) {
  const characters = [...text.slice(0, 4 * PREVIEW_CHARACTERS).replace(/[\t\n\r ]+/g, " ")];
  return characters.slice(0, PREVIEW_CHARACTERS).join("") + (characters.length > PREVIEW_CHARACTERS ? "…" : "");
}

/** The values that tell a call from its neighbours: first those that its reasons name, and long texts last. */
function argumentsPreview({ arguments: json, reasons }) {
  const rank = ({ path, token }) => {
    if (reasons.some((reason) => reason.includes(`\`${path}\``))) return 0;
    return token.length > PREVIEW_CHARACTERS ? 2 : 1;
  };
  const values = (leaves(json.slice(0, 1000)) ?? []).filter(({ token }) => token !== "{}");
  const chosen = values.sort((first, second) => rank(first) - rank(second)).slice(0, PREVIEW_VALUES);
  const pair = ({ path, token }) => element("span", "pair", element("span", "key", visible(shortened(path))), " ", visible(shortened(textOf(token))), " ");
  return element("span", "preview", ...chosen.map(pair));
}
