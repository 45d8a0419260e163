// The approval service's API, and what it said last. Paths are relative, so the inbox works under any prefix.

const TOKEN_KEY = "toolrail.token";
const TIMEOUT_MS = 10_000;
/** A whole call may be megabytes long, and the connection a phone's. */
const WHOLE_CALL_TIMEOUT_MS = 60_000;

/** The last list: the person's name, the requests by their id, and the requests of each turn by its id. */
const listed = { you: "", requests: new Map(), turns: new Map() };
let clockOffset = 0;

/** The time left follows the service's clock, since a phone's may be wrong. */
const serviceNow = () => Date.now() + clockOffset;

/** Fails with an error whose `status` is the HTTP status, if an answer came. */
async function ask(path, { body, timeout = TIMEOUT_MS } = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    // Behind a sign-on proxy there is no token, and the proxy may use the header itself.
    headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    cache: "no-store",
    redirect: "manual",
    signal: AbortSignal.timeout(timeout),
  }).catch(() => null);
  if (!response) throw new Error(words.offline);
  // The service never redirects, so this is a sign-on proxy that wants to see the person again.
  if (response.type === "opaqueredirect") throw Object.assign(new Error(words.signOnEnded), { needsSignOn: true });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.ok) throw new Error(words.offline);
  throw Object.assign(new Error(answer?.error ?? `HTTP ${response.status}`), { status: response.status });
}

const fetchList = () => ask("v1/requests?brief=true");
const sendDecision = (id, decision) => ask(`v1/requests/${id}/decision`, { body: { decision } });

async function fetchWhole(id) {
  // The id may come from a link, and must not lead to another path.
  if (!/^[\w-]{1,128}$/.test(id)) throw Object.assign(new Error(words.noSuchCall), { status: 404 });
  return ask(`v1/requests/${id}`, { timeout: WHOLE_CALL_TIMEOUT_MS });
}

function keepList({ now_ms, you, requests }) {
  clockOffset = now_ms - Date.now();
  listed.you = you;
  listed.requests = new Map(requests.map((request) => [request.id, request]));
  listed.turns = Map.groupBy(requests, (request) => request.request_id);
}
