// What became of a call, in a word and as a history.

const URGENT_MS = 60_000;
/** The calls of one turn are submitted within this time. Under some hosts a client can use one request id for many turns. */
const SAME_TURN_MS = 5000;

/** Whether a decision can still change what happens to the call. */
const isOpen = (request) => request.status === "pending" || request.status === "approved";

/** The other calls of a request's turn, which are released together with it or not at all. */
function othersOfTurn(request) {
  const turn = (request.request_id && listed.turns.get(request.request_id)) || [];
  return turn.filter((other) => other.id !== request.id && Math.abs(other.created_ms - request.created_ms) <= SAME_TURN_MS);
}

/** A key of `words.fates`. */
function fateOf(request) {
  const { status, approved_by, approvers } = request;
  if (status === "pending") return approved_by.length > 0 ? "needsAnother" : "pending";
  if (status === "denied") return approved_by.length >= approvers ? "withdrawn" : "denied";
  if (status !== "approved") return status;
  const others = othersOfTurn(request).map((other) => other.status);
  if (others.includes("denied") || others.includes("expired")) return "turnRefused";
  if (others.includes("pending")) return "awaitsOthers";
  return request.is_waiting ? "releasing" : "awaitsRetry";
}

/** Why the person can't approve a pending request, or "" if they can. The service checks the same. */
function obstacleTo(request) {
  const isYou = (name) => name.trim().toLowerCase() === listed.you.toLowerCase();
  if (request.approved_by.some(isYou)) return words.approvedAlready;
  if (request.excludes_principal && isYou(request.principal)) return words.ownCall;
  return request.expires_ms <= serviceNow() ? words.timeIsUp : "";
}

/** A pending call's badge counts its approvals, and is empty where one is enough. */
function showBadge(badge, request) {
  const fate = fateOf(request);
  const count = request.approvers > 1 ? words.approvalsSoFar(request.approved_by.length, request.approvers) : "";
  if (badge.className !== `badge ${fate}`) badge.className = `badge ${fate}`;
  setText(badge, request.status === "pending" ? count : words.fates[fate]);
}

function endedAt(request) {
  const hasRunOut = request.status === "expired" || request.status === "unused";
  return hasRunOut ? request.expires_ms : (request.released_ms ?? request.decided_ms);
}

/** The time that an open call has left, or how long ago another ended. */
function showTime(node, request) {
  const left = request.expires_ms - serviceNow();
  const end = endedAt(request);
  setText(node, isOpen(request) ? words.left(duration(left)) : end ? words.ago(duration(serviceNow() - end)) : "");
  node.classList.toggle("urgent", isOpen(request) && left < URGENT_MS);
}

/** Whether the agent still waits, and how often it has come back. */
function agentState({ status, is_waiting, attempts }) {
  const presence = status === "pending" && (is_waiting ? words.agentWaits : words.agentLeft);
  return [presence, attempts > 1 && words.retried(attempts - 1)].filter(Boolean).join(words.space);
}

/** The steps so far as `[text, time]`. The service keeps the time of the last decision only. */
function stepsOf(request) {
  const { status, approved_by, decided_by, decided_ms, expires_ms } = request;
  const steps = [[words.held, request.created_ms]];
  if (approved_by.length > 0) steps.push([words.approvedBy(approved_by.join(words.comma)), status === "denied" ? null : decided_ms]);
  if (status === "denied") steps.push([words.deniedBy(decided_by), decided_ms]);
  if (status === "released") steps.push([words.fates.released, request.released_ms]);
  if (status === "expired" || status === "unused") steps.push([words.fates.expired, expires_ms]);
  if (isOpen(request)) steps.push([words.expires, expires_ms]);
  return steps;
}
