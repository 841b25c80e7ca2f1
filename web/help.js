"use strict";
// The list of keys that `?` shows.

/** @type {Record<string, [keys: string, meaning: string][]>} */
const KEY_HELP = {
  Anywhere: [
    ["1 2 3 4 5 6", "Go to that tab"],
    ["t", "Go to the timeline"],
    ["/", "Search: text, or /regex/"],
    ["e", "The next event"],
    ["i", "Invert the flame graph"],
    ["l", "Show or hide inlined functions"],
    ["z", "Show or hide idle threads"],
    ["c", "The other colours"],
    ["b", "Widths from before or after"],
    ["d", "Light or dark"],
    ["Esc", "Clear the search, else the zoom, else the selection"],
  ],
  Timeline: [
    ["← →", "Move; with Shift, select a time"],
    ["↑ ↓", "Move between threads"],
    ["Space", "Select the thread (Ctrl+click)"],
    ["Enter", "All of its name (double click)"],
    ["Esc", "Clear the selection"],
  ],
  "Flame graph": [
    ["← → ↑ ↓", "Move between frames"],
    ["Enter", "Zoom in"],
    ["Backspace", "Zoom out by one frame"],
    ["0", "Zoom all the way out"],
    ["n N", "The next or previous match"],
    ["f s", "The frame's callers, or its source"],
  ],
  Functions: [
    ["↑ ↓", "Choose a function"],
    ["Enter", "Its source"],
  ],
  Source: [
    ["← →", "Source or instructions"],
    ["n N", "The next or previous hottest row"],
    ["Enter", "Follow a jump"],
    ["w", "Total or Self: with what it calls, or not"],
    ["f", "The function's callers"],
  ],
  CPUs: [
    ["← → ↑ ↓", "Move between tasks"],
    ["w", "Go to its waker"],
    ["+ -", "Zoom in or out (Ctrl+wheel)"],
    ["Enter", "Zoom to it"],
    ["0", "Zoom all the way out"],
  ],
  "Cache lines": [
    ["← →", "The lines, or the chosen one's sides"],
    ["Enter", "A side's source"],
  ],
};

function showHelp() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("help"));
  const keycaps = (/** @type {string} */ keys) =>
    element("span", "", ...keys.split(" ").map((key) => element("kbd", "", key)));
  byId("keys").replaceChildren(
    ...Object.entries(KEY_HELP).map(([title, entries]) => {
      const list = factList(entries.map(([keys, meaning]) => [keycaps(keys), meaning]));
      return element("section", "", element("h3", "", title), list);
    }),
  );
  byId("close-help").onclick = () => dialog.close();
  hideTooltip();
  dialog.showModal();
}
