// Small parts that every view uses.

/** In the order of `Level` in src/locate/finding.rs. */
const LEVELS = ["allow", "flag", "redact", "review", "deny", "error"];

const byId = (id) => document.getElementById(id);

const code = (text) => element("code", "", visible(text));
/** In monitor mode nothing is stopped, so a verdict is only what would have happened. */
const levelName = (level, isMonitor) => (isMonitor && words.would[level]) || words[level];
const badge = (level, isMonitor) => element("span", `badge ${level}`, levelName(level, isMonitor));
const shortDigest = (digest) => digest.replace(/^sha256:/, "").slice(0, 12);

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

const data = JSON.parse(byId("data").textContent);
