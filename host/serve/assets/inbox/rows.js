// A list of compact rows. A row only opens its call: nothing can be decided from a list.

class Row {
  #badge = element("span");
  #time = element("span", "time");
  #decider = element("span", "decider");
  #deciderName = "";

  constructor(request) {
    const principal = request.principal && element("span", "principal", visible(shortened(request.principal)));
    const title = element("span", "title", element("span", "tool", visible(shortened(request.tool))), " ", principal);
    const first = element("span", "line", title, this.#time);
    const second = element("span", "line", argumentsPreview(request), this.#decider, this.#badge);
    this.button = button("row", () => goTo(request.id), first, second);
    this.button.tabIndex = -1;
    this.node = element("li", "", this.button);
    this.node.dataset.id = request.id;
  }

  update(request) {
    this.request = request;
    showBadge(this.#badge, request);
    showTime(this.#time, request);
    const decider = request.decided_by ?? request.approved_by.at(-1) ?? "";
    if (decider !== this.#deciderName) this.#decider.replaceChildren(visible(decider));
    this.#deciderName = decider;
    this.node.classList.toggle("finished", request.status !== "pending");
  }

  tick() {
    showTime(this.#time, this.request);
  }

  /** The person would lose their place if this row went. */
  get isInUse() {
    return this.button === document.activeElement || this.request.id === openCall?.id;
  }
}

/** The whole list is one stop for Tab, and the arrow keys move within it. */
class RowList {
  rows = new Map();
  #tabStop = null;

  constructor(node) {
    this.node = node;
    node.addEventListener("focusin", (event) => this.#setTabStop(this.#rowOf(event.target.closest("li"))));
  }

  #rowOf(item) {
    return this.rows.get(item?.dataset.id);
  }

  #setTabStop(row) {
    if (!row || row === this.#tabStop) return;
    if (this.#tabStop) this.#tabStop.button.tabIndex = -1;
    row.button.tabIndex = 0;
    this.#tabStop = row;
  }

  /** Updates the request's row. A new one goes at the end. */
  put(request) {
    if (!this.rows.has(request.id)) {
      this.rows.set(request.id, new Row(request));
      this.node.append(this.rows.get(request.id).node);
    }
    this.rows.get(request.id).update(request);
    return this.rows.get(request.id);
  }

  /** Brings `rows` to the top in this order, and moves none that is in its place already. */
  arrange(rows) {
    const focused = document.activeElement;
    let place = this.node.firstElementChild;
    for (const { node } of rows) {
      if (node === place) place = place.nextElementSibling;
      else this.node.insertBefore(node, place);
    }
    // An element that is moved loses the focus.
    if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  }

  removeWhere(isUnwanted) {
    for (const [id, row] of this.rows) {
      if (!isUnwanted(row)) continue;
      row.node.remove();
      this.rows.delete(id);
    }
  }

  /** The rows that the search lets through, from top to bottom. */
  shown() {
    return [...this.node.children].filter((item) => !item.hidden).map((item) => this.#rowOf(item));
  }

  filter(isShown) {
    for (const row of this.rows.values()) {
      setHidden(row.node, !isShown(row.request) && row.button !== document.activeElement);
      const current = row.request.id === openCall?.id ? "true" : null;
      if (row.button.ariaCurrent !== current) row.button.ariaCurrent = current;
    }
    if (!this.#tabStop?.node.isConnected || this.#tabStop.node.hidden) this.#setTabStop(this.shown()[0]);
  }

  /** Makes the request's row the one that the keyboard comes back to, and scrolls to it. */
  reveal(id) {
    const row = this.rows.get(id);
    if (!row || row.node.hidden) return;
    this.#setTabStop(row);
    row.node.scrollIntoView({ block: "nearest" });
  }

  /** Focuses the row that is `steps` below the current one, or the nearest to it. Says whether there is any. */
  moveFocus(steps) {
    const rows = this.shown();
    const row = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(this.#tabStop) + steps))];
    row?.button.focus({ preventScroll: true });
    row?.node.scrollIntoView({ block: "nearest" });
    return Boolean(row);
  }
}
