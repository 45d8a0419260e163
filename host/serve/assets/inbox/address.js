// The address's fragment: `#request=ID` names the open call, and `#token=…` signs in.

/** URLSearchParams would read the `+` of a base64 token as a space. */
const fragment = () => new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));

const addressOf = (id) => location.pathname + location.search + (id ? `#request=${encodeURIComponent(id)}` : "");
const idInAddress = () => fragment().get("request") || null;

/** Opens a call. The first one adds a step to the history, so that a phone's Back button leads to the list. */
function goTo(id) {
  if (openCall) history.replaceState(history.state, "", addressOf(id));
  else history.pushState({ cameFromList: true }, "", addressOf(id));
  showCall(id);
  openCall.node.focus({ preventScroll: true });
}

function closeCall() {
  if (history.state?.cameFromList) return history.back();
  history.replaceState(null, "", addressOf(null));
  showCall(null);
}

/** Takes the token out of the address, where it would be seen and copied with a link. */
function takeTokenFromAddress() {
  const token = fragment().get("token");
  if (token !== null) history.replaceState(null, "", addressOf(idInAddress()));
  return token;
}
