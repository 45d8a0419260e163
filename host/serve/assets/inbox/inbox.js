// The approval inbox. It follows ../visible.js in one module.

const POLL_MS = 1000;
const REQUEST_TIMEOUT_MS = 8000;
/** How long the page must have been on screen with nothing to decide before it clears its finished cards. */
const IDLE_MS = 60_000;
/** A gateway that is still there collects an approval within this time. */
const RELEASING_MS = 3000;
/** The calls of one turn are submitted within this time of each other. */
const SAME_TURN_MS = 5000;
/** Buttons ignore clicks for this long after they appear or move: the click was meant for something else. */
const ARMING_MS = 600;
const URGENT_MS = 30_000;
/** Arguments with more values, or more text in their paths, are shown as their JSON text. */
const MAX_ROWS = 2000;
const MAX_PATH_CHARACTERS = 200_000;
const TOKEN_KEY = "toolrail.token";
const LANGUAGE_KEY = "toolrail.language";

// Words

const WORDS = {
  en: {
    approvals: "Approvals",
    otherLanguage: "中文",
    signIn: "Sign in",
    signOut: "Sign out",
    signInHelp: "Use a token from TOOLRAIL_DECIDE_TOKENS. It is kept in this tab only.",
    token: "Decide token",
    badToken: "The service refused this token. A submit token can't decide.",
    offline: "No connection",
    waiting: "Waiting for you",
    empty: "Nothing is waiting",
    emptyHelp: "A call that needs a person appears here as soon as it is held.",
    recent: "Recent decisions",
    noRecent: "No decisions yet.",
    task: "The user asked",
    noTask: "The request holds no message from the user.",
    arguments: "Arguments",
    noArguments: "No arguments.",
    reasons: "Why it is held",
    raw: "Exact JSON and ids",
    approve: "Approve",
    deny: "Deny",
    clear: "Clear finished",
    releasing: "Releasing",
    released: "Released",
    withheld: "Not released",
    awaitsOthers: "Awaits other calls",
    denied: "Denied",
    expired: "Expired",
    gone: "No longer waiting",
    unanswered: "nobody decided",
    tooLate: "Your decision came too late.",
    hiddenText: "hidden text",
    hasHidden: "These arguments hold invisible characters. Each is shown as a tag.",
    approvedBy: (name) => `approved by ${name}`,
    deniedBy: (name) => `by ${name}`,
    principal: (name) => `for ${name}`,
    left: (time) => `${time} left`,
    notSent: (cause) => `Not confirmed: ${cause}`,
  },
  "zh-Hant": {
    approvals: "核准",
    otherLanguage: "English",
    signIn: "登入",
    signOut: "登出",
    signInHelp: "請使用 TOOLRAIL_DECIDE_TOKENS 中的權杖。權杖只會保留在這個分頁。",
    token: "決定權杖",
    badToken: "服務拒絕了這個權杖。提交用的權杖不能做決定。",
    offline: "連線中斷",
    waiting: "等待你決定",
    empty: "目前沒有待決定的呼叫",
    emptyHelp: "需要人工核准的呼叫一被攔下，就會出現在這裡。",
    recent: "最近的決定",
    noRecent: "還沒有任何決定。",
    task: "使用者的要求",
    noTask: "請求中沒有使用者的訊息。",
    arguments: "參數",
    noArguments: "沒有參數。",
    reasons: "攔下的原因",
    raw: "原始 JSON 與識別碼",
    approve: "核准",
    deny: "拒絕",
    clear: "清除已結束的",
    releasing: "放行中",
    released: "已放行",
    withheld: "未放行",
    awaitsOthers: "等待其他呼叫",
    denied: "已拒絕",
    expired: "已逾時",
    gone: "已不在等待中",
    unanswered: "無人決定",
    tooLate: "你的決定來不及生效。",
    hiddenText: "隱藏文字",
    hasHidden: "參數含有看不見的字元，已逐一標示。",
    approvedBy: (name) => `由 ${name} 核准`,
    deniedBy: (name) => `由 ${name} 決定`,
    principal: (name) => `代表 ${name}`,
    left: (time) => `剩 ${time}`,
    notSent: (cause) => `未能確認：${cause}`,
  },
};

const language = sessionStorage.getItem(LANGUAGE_KEY) ?? (navigator.language.startsWith("zh") ? "zh-Hant" : "en");
const words = WORDS[language];

// Text

const byId = (id) => document.getElementById(id);

/** A run of tag characters, or of one character that draws nothing, reorders text or passes for a space. */
const INVISIBLE = /([\u{E0020}-\u{E007E}]+)|(?![\n \u3000])([\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{DI}\u2800])\2*/gu;

function countdown(milliseconds) {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds % 60)}`;
}

function timestamp(milliseconds) {
  const date = new Date(milliseconds);
  const node = element("time", "", date.toLocaleString(language, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" }));
  node.dateTime = date.toISOString();
  return node;
}

// Arguments

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;
const PLAIN_KEY = /^[\p{L}\p{N}_-]+$/u;

function pathOf(steps) {
  const written = steps.map((step) => (typeof step === "string" && PLAIN_KEY.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return written.join("").replace(/^\./, "") || "$";
}

/**
 * Each value of a JSON text as its path and its own token, or null if there are too many.
 * JSON.parse only validates here: it would round numbers and keep one of two equal keys.
 */
function leaves(json) {
  JSON.parse(json);
  const [found, steps] = [[], []];
  let room = MAX_PATH_CHARACTERS;
  for (const [token] of json.matchAll(JSON_TOKEN)) {
    const last = steps.length - 1;
    if (token === "{" || token === "[") steps.push(token === "[" ? 0 : null);
    else if (token === "}" || token === "]") steps.pop();
    else if (token === ",") steps[last] = typeof steps[last] === "number" ? steps[last] + 1 : null;
    else if (steps[last] === null) steps[last] = JSON.parse(token);
    else if (token !== ":") {
      const path = pathOf(steps);
      room -= path.length;
      if (found.push({ path, token }) > MAX_ROWS || room < 0) return null;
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

function argumentsView(json) {
  if (/^\s*\{\s*\}\s*$/.test(json)) return element("p", "muted", words.noArguments);
  let rows = null;
  try {
    rows = leaves(json);
  } catch {
    // Another submitter than Toolrail may send any text, and it is still shown whole.
  }
  if (!rows) return element("pre", "arguments", visible(json));
  const row = ({ path, token }) => element("div", "", element("dt", "", visible(path)), valueView(token));
  return element("dl", "arguments", ...rows.map(row));
}

// Views

function detailsView(request) {
  const part = (title, ...content) => element("div", "part", element("h4", "", title), ...content);
  const values = argumentsView(request.arguments);
  const ids = ["id", "request_id", "call_id"].filter((key) => request[key]).map((key) => `${key}: ${request[key]}`);
  const raw = element("details", "raw", element("summary", "", words.raw));
  const fillRaw = () => raw.append(element("pre", "", visible(request.arguments)), element("pre", "", visible(ids.join("\n"))));
  raw.addEventListener("toggle", fillRaw, { once: true });
  const reasons = request.reasons.map((reason) => element("li", "", sentence(reason)));
  return element(
    "div",
    "details",
    part(words.task, request.task ? element("blockquote", "task", visible(request.task)) : element("p", "muted", words.noTask)),
    part(words.arguments, values, values.querySelector(".invisible") && element("p", "warning", words.hasHidden)),
    reasons.length > 0 && part(words.reasons, element("ul", "reasons", ...reasons)),
    raw,
  );
}

/** Whether two requests are calls of one turn, which are released together or not at all. */
function areOfOneTurn(first, second) {
  const areTwoCalls = first.id !== second.id && (!first.call_id || first.call_id !== second.call_id);
  const areClose = Math.abs(first.created_ms - second.created_ms) <= SAME_TURN_MS;
  return areTwoCalls && areClose && Boolean(first.request_id) && first.request_id === second.request_id;
}

/** What became of a request. An approval releases nothing if its gateway has left, or its turn was refused. */
function fateOf(request, requests) {
  const ownFate = ({ status, decided_ms }) => {
    if (status !== "approved") return status;
    return serviceNow() - decided_ms < RELEASING_MS ? "releasing" : "withheld";
  };
  if (request.status !== "approved" && request.status !== "released") return request.status;
  const turn = [request, ...requests.filter((other) => areOfOneTurn(request, other))].map(ownFate);
  if (turn.some((fate) => ["denied", "expired", "withheld"].includes(fate))) return "withheld";
  if (turn.includes("pending")) return "awaitsOthers";
  return turn.includes("releasing") ? "releasing" : "released";
}

function showFate(badge, fate) {
  badge.className = `badge ${fate}`;
  setText(badge, words[fate] ?? fate);
}

function deciderView(request) {
  const by = request.status === "denied" ? words.deniedBy : words.approvedBy;
  const who = request.decided_by ? visible(by(request.decided_by)) : words.unanswered;
  return element("span", "decider", who, " · ", timestamp(request.decided_ms ?? request.expires_ms));
}

function recentView(request) {
  const tool = element("code", "tool", visible(request.tool));
  const node = element("details", "decision", element("summary", "", tool, element("span", "badge"), deciderView(request)));
  node.addEventListener("toggle", () => node.append(detailsView(request)), { once: true });
  return node;
}

/**
 * A waiting request. A finger gives no warning before it lands, and it may be aimed from memory. So a card keeps
 * its size and its place even when it has ended, and no other card's button can come to be where its own was.
 */
class Card {
  isSettled = false;
  #badge = element("span", "badge");
  #armedAt = 0;
  #isSending = false;
  #wasTooLate = false;

  constructor(request) {
    this.request = request;
    this.timer = element("span", "timer");
    this.timer.role = "timer";
    this.fuse = element("div", "fuse");
    this.problem = element("p", "problem");
    this.problem.role = "alert";
    this.buttons = ["deny", "approve"].map((decision) => {
      const button = element("button", decision, words[decision]);
      button.addEventListener("click", () => this.#decide(decision));
      return button;
    });
    this.footer = element("footer", "", this.problem, ...this.buttons);
    this.footer.tabIndex = -1;
    const principal = request.principal && element("span", "muted", visible(words.principal(request.principal)));
    const title = element("div", "title", element("h3", "tool", visible(request.tool)), principal);
    this.node = element("article", "card", this.fuse, element("header", "", title, this.timer), detailsView(request), this.footer);
    this.node.ariaLabel = request.tool;
    this.disarm();
  }

  disarm() {
    this.#armedAt = performance.now() + ARMING_MS;
    this.tick();
    setTimeout(() => this.tick(), ARMING_MS + 10);
  }

  #isReady() {
    return !this.isSettled && !this.#isSending && performance.now() >= this.#armedAt;
  }

  tick() {
    if (this.isSettled) return;
    const { created_ms, expires_ms } = this.request;
    const left = expires_ms - serviceNow();
    this.timer.textContent = words.left(countdown(left));
    this.fuse.style.scale = `${Math.min(1, Math.max(0, left / (expires_ms - created_ms)))} 1`;
    this.node.classList.toggle("urgent", left < URGENT_MS);
    // `disabled` would drop the keyboard's focus.
    for (const button of this.buttons) button.ariaDisabled = String(!this.#isReady());
  }

  /** `request` is missing if the service no longer lists it. */
  settle(request, fate) {
    if (request || !this.isSettled) showFate(this.#badge, fate);
    if (this.isSettled) return;
    this.isSettled = true;
    const hadFocus = this.footer.contains(document.activeElement);
    this.footer.style.height = `${this.footer.getBoundingClientRect().height}px`;
    for (const button of this.buttons) button.remove();
    this.problem.textContent = this.#wasTooLate ? words.tooLate : "";
    this.footer.append(element("p", "ending", this.#badge, request && deciderView(request)));
    this.node.classList.add("settled");
    if (hadFocus) this.footer.focus({ preventScroll: true });
  }

  async #decide(decision) {
    if (!this.#isReady()) return;
    this.#isSending = true;
    this.problem.textContent = "";
    this.tick();
    try {
      const decided = await call(`v1/requests/${encodeURIComponent(this.request.id)}/decision`, { decision });
      this.settle(decided, fateOf(decided, []));
    } catch (error) {
      this.#wasTooLate = error.status === 409;
      this.problem.textContent = this.#wasTooLate ? words.tooLate : words.notSent(error.message);
      if (this.#wasTooLate) await refresh();
    }
    this.#isSending = false;
    this.tick();
  }
}

// State

const cards = new Map();
const recent = new Map();
let clockOffset = 0;
let busyAt = performance.now();
let latestRefresh = 0;

/** The time left follows the service's clock, since a phone's may be wrong. */
const serviceNow = () => Date.now() + clockOffset;

async function call(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.ok) return response.json();
  const answer = await response.json().catch(() => ({}));
  throw Object.assign(new Error(answer.error ?? `HTTP ${response.status}`), { status: response.status });
}

function showWaiting(requests) {
  const listed = new Map(requests.map((request) => [request.id, request]));
  for (const [id, card] of cards) {
    const request = listed.get(id);
    if (request?.status !== "pending") card.settle(request, request ? fateOf(request, requests) : "gone");
  }
  // Oldest first: a new card goes below the others and moves none of them.
  for (const request of requests.toReversed()) {
    if (request.status !== "pending" || cards.has(request.id)) continue;
    cards.set(request.id, new Card(request));
    byId("waiting").append(cards.get(request.id).node);
  }
  const count = requests.filter((request) => request.status === "pending").length;
  if (count > 0 || document.hidden) busyAt = performance.now();
  if (performance.now() - busyAt > IDLE_MS) clearFinished();
  setText(byId("count"), String(count));
  showControls();
  document.title = `${count ? `(${count}) ` : ""}Toolrail · ${words.approvals}`;
}

function showControls() {
  byId("empty").hidden = cards.size > 0;
  byId("clear").classList.toggle("unused", ![...cards.values()].some((card) => card.isSettled));
}

function clearFinished() {
  for (const [id, card] of cards) {
    if (card.isSettled) {
      card.node.remove();
      cards.delete(id);
    } else {
      card.disarm();
    }
  }
  showControls();
}

/** The service lists them by when they ended, the latest first. */
function showRecent(requests) {
  const ended = requests.filter((request) => request.status !== "pending");
  for (const [id, node] of recent) {
    if (ended.some((request) => request.id === id)) continue;
    node.remove();
    recent.delete(id);
  }
  ended.forEach((request, index) => {
    if (!recent.has(request.id)) {
      recent.set(request.id, recentView(request));
      byId("recent").insertBefore(recent.get(request.id), byId("recent").children[index] ?? null);
    }
    showFate(recent.get(request.id).querySelector(".badge"), fateOf(request, requests));
  });
  byId("no-recent").hidden = recent.size > 0;
}

/** A screen reader repeats a live region whenever it is written. */
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function showConnection(state, text) {
  byId("connection").className = state;
  setText(byId("connection"), text);
}

function showSignedIn(isSignedIn) {
  byId("sign-in").hidden = isSignedIn;
  byId("inbox").hidden = byId("sign-out").hidden = !isSignedIn;
}

function signOut(problem = "") {
  sessionStorage.removeItem(TOKEN_KEY);
  latestRefresh += 1;
  showWaiting([]);
  showRecent([]);
  cards.clear();
  byId("waiting").replaceChildren();
  byId("sign-in-error").textContent = problem;
  showConnection("", "");
  showSignedIn(false);
}

function signIn(token) {
  // Anything else can't be sent in a header.
  if (!/^[ -~]+$/.test(token)) return signOut(words.badToken);
  sessionStorage.setItem(TOKEN_KEY, token);
  refresh();
}

async function refresh() {
  if (!sessionStorage.getItem(TOKEN_KEY)) return;
  const turn = ++latestRefresh;
  try {
    const { now_ms, you, requests } = await call("v1/requests");
    if (turn !== latestRefresh) return;
    clockOffset = now_ms - Date.now();
    showSignedIn(true);
    showConnection("online", you);
    showWaiting(requests);
    showRecent(requests);
  } catch (error) {
    if (turn !== latestRefresh) return;
    if (error.status === 401 || error.status === 403) signOut(words.badToken);
    else showConnection("offline", error.status ? error.message : words.offline);
  }
}

function takeTokenFromAddress() {
  // URLSearchParams would read the `+` of a base64 token as a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(token);
}

async function poll() {
  await refresh();
  setTimeout(poll, POLL_MS);
}

document.documentElement.lang = language;
for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
byId("language").addEventListener("click", () => {
  sessionStorage.setItem(LANGUAGE_KEY, language === "en" ? "zh-Hant" : "en");
  location.reload();
});
byId("sign-out").addEventListener("click", () => signOut());
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(byId("token").value.trim());
  byId("token").value = "";
});
byId("clear").addEventListener("click", clearFinished);
// A phone stops a hidden page's timers, and the time away must not count as time on screen.
document.addEventListener("visibilitychange", () => (busyAt = performance.now()));
addEventListener("hashchange", takeTokenFromAddress);
setInterval(() => cards.forEach((card) => card.tick()), 250);

if (!sessionStorage.getItem(TOKEN_KEY) && !location.hash.includes("token=")) signOut();
takeTokenFromAddress();
poll();
