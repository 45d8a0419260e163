// The buttons that decide a call, and the words below them that say where it stands.

/** Buttons ignore presses for this long after their call is shown: such a press was meant for what was there before. */
const ARMING_MS = 600;

/** Each open call has buttons of its own, which can decide no other. */
class Decision {
  #request;
  #armedAt = performance.now() + ARMING_MS;
  #isWholeShown = false;
  #isSending = false;
  #wasTooLate = false;
  #deny = button("deny", () => this.#send("deny"), words.deny);
  #approve = button("approve", () => this.#send("approve"), words.approve);
  #next = button("next", openNext, words.next);
  #problem = element("p", "problem");
  #standing = element("p", "standing");
  #agent = element("p", "agent");

  constructor() {
    this.#problem.role = "alert";
    this.#standing.role = "status";
    this.#standing.tabIndex = -1;
    this.#standing.id = "standing";
    this.#approve.setAttribute("aria-describedby", "standing");
    const buttons = element("div", "buttons", this.#deny, this.#approve, this.#next);
    // A key that is held down presses once.
    buttons.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    this.node = element("footer", "decision", buttons, this.#problem, this.#standing, this.#agent);
  }

  /** Until this is called, the call can't be approved. */
  wholeIsShown() {
    this.#isWholeShown = true;
    this.#armedAt = Infinity;
    // A long call takes a while to draw, and the time counts from when it is on screen.
    requestAnimationFrame(() =>
      setTimeout(() => {
        this.#armedAt = performance.now() + ARMING_MS;
        setTimeout(() => this.update(this.#request), ARMING_MS + 10);
      }),
    );
  }

  #may(decision) {
    if (this.#isSending || performance.now() < this.#armedAt) return false;
    if (decision === "deny") return isOpen(this.#request);
    return this.#request.status === "pending" && this.#isWholeShown && !obstacleTo(this.#request);
  }

  update(request) {
    // Once the call has moved on, it is known what came of a decision that wasn't confirmed.
    if (this.#request && fateOf(request) !== fateOf(this.#request) && !this.#wasTooLate) setText(this.#problem, "");
    this.#request = request;
    const isPending = request.status === "pending";
    setText(this.#standing, (isPending && obstacleTo(request)) || words.meanings[fateOf(request)]);
    setText(this.#agent, agentState(request));
    setText(this.#deny, request.status === "approved" ? words.withdraw : words.deny);
    // `disabled` would drop the keyboard's focus.
    this.#deny.ariaDisabled = String(!this.#may("deny"));
    this.#approve.ariaDisabled = String(!this.#may("approve"));
    this.#next.ariaDisabled = String(!nextWaiting());
    this.#showButton(this.#deny, isOpen(request));
    this.#showButton(this.#approve, isPending);
  }

  #showButton(node, isShown) {
    if (!isShown && node === document.activeElement) this.#standing.focus({ preventScroll: true });
    setHidden(node, !isShown);
  }

  async #send(decision) {
    if (!this.#may(decision)) return;
    this.#isSending = true;
    setText(this.#problem, "");
    this.update(this.#request);
    try {
      noteDecided(await sendDecision(this.#request.id, decision));
      if (this.node.contains(document.activeElement)) this.#next.focus({ preventScroll: true });
    } catch (error) {
      this.#wasTooLate = error.status === 409;
      const problem = this.#wasTooLate ? words.tooLate : words.notSent(error.message);
      setText(this.#problem, problem);
      // The person may have moved on to another call, and must not think that this one was decided.
      if (!this.node.isConnected) showFailedDecision(this.#request, problem);
    }
    this.#isSending = false;
    this.update(this.#request);
    if (this.node.isConnected) this.#standing.scrollIntoView({ block: "nearest" });
    refresh();
  }
}

function showFailedDecision(request, problem) {
  const open = (event) => {
    event.currentTarget.remove();
    goTo(request.id);
  };
  byId("failed").append(button("", open, visible(shortened(request.tool)), ` · ${problem}`));
}
