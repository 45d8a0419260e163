// The open call. The page shows one at a time, and only the person changes which: whatever arrives, ends or is
// filtered out, the buttons stay with the call that they stand under.

/** A turn may have any number of calls, and the search finds them all by its id. */
const MAX_OTHERS_SHOWN = 20;

let openCall = null;

class OpenCall {
  #request = null;
  #isWhole = false;
  #isLoading = false;
  #isUnknown = false;
  #title = element("div", "title");
  #badge = element("span");
  #time = element("span", "time");
  #loading = element("p", "loading", words.loading);
  #content = element("div", "content", this.#loading);
  #decision = new Decision();
  #steps = element("ol", "steps");
  #others = new RowList(element("ul", "rows"));
  #turn = part(words.turn, this.#others.node);
  #after = element("div", "content", this.#turn, part(words.history, this.#steps));

  constructor(id) {
    this.id = id;
    this.#time.role = "timer";
    this.#loading.role = "status";
    this.node = element("article", "call", this.#content);
    this.node.tabIndex = -1;
    this.node.setAttribute("aria-labelledby", "call-title");
  }

  /** Follows the last list. The call itself is fetched if the list has only its beginning, or doesn't have it. */
  follow() {
    const request = listed.requests.get(this.id);
    if (request) this.#show(request);
    // Every open call is listed, so one that has left the list has ended.
    const isOutdated = !request && (!this.#request || isOpen(this.#request));
    if (!this.#isUnknown && (isOutdated || !this.#isWhole)) this.#load();
  }

  tick() {
    if (this.#request) this.#show(this.#request);
  }

  async #load() {
    if (this.#isLoading) return;
    this.#isLoading = true;
    try {
      const whole = await fetchWhole(this.id);
      // A list may have come meanwhile, with a later state.
      this.#show(listed.requests.get(this.id) ?? whole);
      this.#showWhole(whole);
    } catch (error) {
      this.#isUnknown = error.status === 404;
      setText(this.#loading, this.#isUnknown ? words.noSuchCall : words.notLoaded(error.message));
      if (this.#isUnknown && this.#request) this.#show({ ...this.#request, status: "gone" });
    }
    this.#isLoading = false;
  }

  #show(request) {
    if (!this.#request) this.#showFrame(request);
    this.#request = request;
    showBadge(this.#badge, request);
    showTime(this.#time, request);
    this.#decision.update(request);
    this.#showSteps(stepsOf(request));
    this.#showOthers(othersOfTurn(request).slice(0, MAX_OTHERS_SHOWN));
    this.#showWhole(request);
  }

  #showFrame({ tool, principal }) {
    const heading = element("h2", "tool", visible(tool));
    heading.id = "call-title";
    this.#title.append(heading, principal ? element("p", "muted", visible(words.principal(principal))) : "");
    this.node.prepend(element("header", "", this.#title, element("div", "state", this.#time, this.#badge)));
    // The buttons come after the arguments, so that nobody reaches them without passing every one.
    this.node.append(this.#decision.node, this.#after);
  }

  #showWhole(request) {
    if (this.#isWhole || request.is_cut) return;
    const reasons = reasonsOf(request).map((reason) => element("li", "", sentence(reason)));
    this.#content.replaceChildren(
      part(words.task, taskView(request.task)),
      reasons.length > 0 ? part(words.reasons, element("ul", "reasons", ...reasons)) : "",
      part(words.arguments, ...argumentsView(request.arguments)),
    );
    const ids = ["id", "request_id", "call_id", "session"].filter((key) => request[key]).map((key) => `${key}: ${request[key]}`);
    this.#after.append(folded("raw", words.raw, () => [request.arguments, ids.join("\n")].map((text) => element("pre", "", visible(text)))));
    this.#isWhole = true;
    this.#decision.wholeIsShown();
  }

  #showSteps(steps) {
    if (this.#steps.dataset.shown === String(steps)) return;
    this.#steps.dataset.shown = String(steps);
    this.#steps.replaceChildren(...steps.map(([text, time]) => element("li", "", visible(text), " ", time && timestamp(time))));
  }

  #showOthers(requests) {
    for (const request of requests.toReversed()) this.#others.put(request).button.tabIndex = 0;
    setHidden(this.#turn, this.#others.rows.size === 0);
  }
}

/** Shows the call with this id, or none. */
function showCall(id) {
  if (id === (openCall?.id ?? null)) return;
  const wasOpen = openCall !== null;
  openCall = id === null ? null : new OpenCall(id);
  byId("call").replaceChildren(openCall?.node ?? "");
  byId("inbox").classList.toggle("has-call", openCall !== null);
  byId("reader").scrollTop = 0;
  openCall?.follow();
  showLists();
  if (openCall) {
    shownList.reveal(id);
    // The focus goes to the call and never to a button, so that a second Enter decides nothing.
    openCall.node.focus({ preventScroll: true });
  } else if (wasOpen) {
    focusList();
  }
}

function focusList() {
  if (!shownList.moveFocus(0)) byId(`show-${shownList.node.id}`).focus();
}

function openNext() {
  const id = nextWaiting();
  if (!id) return;
  if (shownList !== waiting) chooseList(waiting);
  goTo(id);
}
