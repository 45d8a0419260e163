// Signing in, and keeping the page in step with the service. src/approvals/page.rs joins the files into one module.

const POLL_MS = 1000;
/** A long list is asked for less often, and so is one that nobody looks at. */
const POLL_MS_PER_CALL = 3;
const HIDDEN_POLL_MS = 5000;

/** An answer counts only if nothing was asked or decided after it was asked for. */
let latestRefresh = 0;
let answeredAt = null;

function showConnection(error) {
  byId("connection").className = error ? "offline" : "online";
  setText(byId("connection"), error ? words.offline : listed.you);
  if (!error) return setText(byId("outage"), "");
  const cause = error.needsSignOn ? words.signOnEnded : error.status ? words.failing(error.message) : words.noAnswer;
  setText(byId("outage"), answeredAt ? cause + words.space + words.staleSince(DATE_FORMAT.format(answeredAt)) : cause);
}

/** The address is left alone, so that a link still opens its call after the person has signed in. */
function signOut(problem = "") {
  sessionStorage.removeItem(TOKEN_KEY);
  latestRefresh += 1;
  answeredAt = null;
  keepList({ now_ms: Date.now(), you: "", requests: [] });
  showCall(null);
  emptyQueue();
  showConnection(null);
  byId("failed").replaceChildren();
  byId("sign-in-error").textContent = problem;
  byId("inbox").hidden = byId("sign-out").hidden = true;
  byId("sign-in").hidden = false;
  byId("token").focus();
}

function signIn(token) {
  // Anything else can't be sent in a header.
  if (!/^[ -~]+$/.test(token)) return signOut(words.badToken);
  sessionStorage.setItem(TOKEN_KEY, token);
  refresh();
}

function showList(list) {
  const isFirst = byId("inbox").hidden;
  keepList(list);
  answeredAt = list.now_ms;
  setHidden(byId("sign-in"), true);
  setHidden(byId("inbox"), false);
  // A sign-on proxy has its own way to sign out.
  setHidden(byId("sign-out"), !sessionStorage.getItem(TOKEN_KEY));
  showConnection(null);
  updateQueue();
  if (isFirst) showCall(idInAddress());
  else openCall?.follow();
}

/** With no token, this finds out whether a sign-on proxy names the person. */
async function refresh() {
  const turn = ++latestRefresh;
  const hasToken = Boolean(sessionStorage.getItem(TOKEN_KEY));
  const { list, error } = await fetchList().then((list) => ({ list }), (error) => ({ error }));
  if (turn !== latestRefresh) return;
  if (list) showList(list);
  else if (error.status === 401) signOut(hasToken ? words.badToken : "");
  else if (error.status === 403) signOut(hasToken ? words.badToken : error.message);
  else showConnection(error);
}

/** Shows a decision's result without waiting for the next list. */
function noteDecided(request) {
  if (byId("inbox").hidden) return;
  latestRefresh += 1;
  listed.requests.set(request.id, request);
  updateWaiting();
  showLists();
  openCall?.follow();
}

async function poll() {
  try {
    if (byId("sign-in").hidden || sessionStorage.getItem(TOKEN_KEY)) await refresh();
  } finally {
    setTimeout(poll, Math.max(document.hidden ? HIDDEN_POLL_MS : POLL_MS, listed.requests.size * POLL_MS_PER_CALL));
  }
}

function followAddress() {
  const token = takeTokenFromAddress();
  if (token !== null) signIn(token);
  if (!byId("inbox").hidden) showCall(idInAddress());
}

function tick() {
  if (document.hidden) return;
  for (const row of shownList.rows.values()) row.tick();
  openCall?.tick();
}

document.documentElement.lang = language;
for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = words[node.dataset.label];
byId("search").placeholder = words.searchHint;
byId("language").lang = isChinese ? "en" : "zh-Hant";
byId("language").addEventListener("click", switchLanguage);
byId("sign-out").addEventListener("click", () => signOut());
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("token").value.trim());
  byId("token").value = "";
});
byId("back").addEventListener("click", closeCall);
document.addEventListener("keydown", onKey);
// A phone stops a hidden page's timers, so what it shows on coming back may be hours old.
document.addEventListener("visibilitychange", () => document.hidden || byId("inbox").hidden || refresh());
addEventListener("hashchange", followAddress);
setInterval(tick, 1000);

startQueue();
followAddress();
poll();
