// The user's task, with the notes that a coding agent puts around it folded away.
//
// A note may quote a file, and the file may close the note and open another. So nothing is dropped: text between
// two notes is shown, a note that never closes is shown, and a fold opens to all that it holds.

const NOTE_TAGS = [
  "system-reminder",
  "environment_context",
  "environment_details",
  "user_instructions",
  "permissions instructions",
  "skills_instructions",
  "session_context",
  "local-command-caveat",
  "local-command-stdout",
  "ide_opened_file",
  "ide_selection",
  "turn_aborted",
];
/** Codex sends a project's AGENTS.md under a heading, in a tag that is too plain to go by alone. */
const NOTE_START = new RegExp(`<(${NOTE_TAGS.join("|")})>|^# AGENTS\\.md instructions.{0,500}\\s{1,4}<INSTRUCTIONS>`, "gm");
/** The text after this many folds is shown as it stands. */
const MAX_FOLDS = 100;

/** `task` in order, as pieces with a `text`. A run of notes is one piece, which also has their `names`. */
function piecesOf(task) {
  const pieces = [];
  const neverClosed = new Set();
  let [end, folds] = [0, 0];
  for (const { 1: tag, index: start } of task.matchAll(NOTE_START)) {
    const closing = `</${tag ?? "INSTRUCTIONS"}>`;
    if (start < end || neverClosed.has(closing)) continue;
    const closesAt = task.indexOf(closing, start);
    if (closesAt < 0) {
      neverClosed.add(closing);
      continue;
    }
    const before = task.slice(end, start);
    const isNewFold = pieces.length === 0 || /[^\t\n\r ]/.test(before);
    if (isNewFold && ++folds > MAX_FOLDS) break;
    if (isNewFold) pieces.push({ text: before }, { text: "", names: new Set() });
    const noteEnd = closesAt + closing.length;
    pieces.at(-1).text += task.slice(isNewFold ? start : end, noteEnd);
    pieces.at(-1).names.add(tag ?? "AGENTS.md");
    end = noteEnd;
  }
  return [...pieces, { text: task.slice(end) }].filter(({ text }) => /[^\t\n\r ]/.test(text));
}

function taskView(task) {
  const pieceView = ({ text, names }) => {
    if (!names) return element("p", "", visible(text.replace(/^[\r\n]+/, "").trimEnd()));
    const title = words.notes([...names].join(words.comma), text.length.toLocaleString("en"));
    return folded("notes", title, () => [element("pre", "", visible(text))]);
  };
  const pieces = piecesOf(task);
  if (pieces.length === 0) return element("p", "muted", words.noTask);
  return element("blockquote", "task", ...pieces.map(pieceView));
}
