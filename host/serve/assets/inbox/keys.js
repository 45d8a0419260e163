// The keyboard. Keys find and open calls, and no key decides one: that takes Tab to the button, and then a press.

const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };

/** On a narrow screen the open call covers the list. */
const isListCovered = () => getComputedStyle(byId("queue")).visibility === "hidden";

function focusSearch() {
  if (isListCovered()) {
    history.replaceState(null, "", addressOf(null));
    showCall(null);
  }
  byId("search").focus();
  byId("search").select();
}

/** What a key does where the focus is, if anything. */
function actionOf({ key, target }) {
  if (target === byId("search")) return key === "ArrowDown" || key === "Enter" ? () => shownList.moveFocus(-Infinity) : null;
  if (key === "/") return focusSearch;
  if (key === "n") return openNext;
  if (key === "Escape") return isListCovered() ? closeCall : focusList;
  if (!Object.hasOwn(STEPS, key)) return null;
  if (shownList.node.contains(target)) return () => shownList.moveFocus(STEPS[key]);
  // In the open call these keys scroll.
  return key.startsWith("Arrow") && !isListCovered() && !byId("reader").contains(target) ? focusList : null;
}

function onKey(event) {
  // An input method uses Enter and the arrows to choose a word. Safari marks its last key only by this code.
  const isComposing = event.isComposing || event.keyCode === 229;
  if (isComposing || event.ctrlKey || event.metaKey || event.altKey || byId("inbox").hidden) return;
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
}
