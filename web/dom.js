"use strict";
// Making and finding elements. Data enters the document only as text nodes.

/** @typedef {Node | string} Content */
/** @typedef {[label: Content, value: Content]} Fact */
/** @typedef {{ label: string, colour: string }} LegendEntry */
/** @typedef {Record<string, (event: KeyboardEvent) => void>} KeyMap */

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
function selectById(id) {
  return /** @type {HTMLSelectElement} */ (byId(id));
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} className
 * @param {Content[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Content[]} children
 */
function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/**
 * Leaves text that is right alone, so that a screen reader does not say it again.
 * @param {string} id
 * @param {string} text
 */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {Fact[]} facts */
function factList(facts) {
  const list = element("dl", "facts");
  for (const [label, value] of facts)
    list.append(element("dt", "", label), element("dd", "", value));
  return list;
}

/**
 * Gives a cell the share that its style shows as a bar or as heat.
 * @param {HTMLElement} cell
 * @param {number} share
 */
function withShare(cell, share) {
  cell.style.setProperty("--share", `${(100 * share).toFixed(1)}%`);
  return cell;
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

/**
 * @param {string} id
 * @param {LegendEntry[]} entries
 */
function showLegend(id, entries) {
  byId(id).replaceChildren(
    ...entries.map(({ label, colour }) => element("li", "", swatch(colour), label)),
  );
}

/**
 * Binds keys by their `KeyboardEvent.key`. The browser keeps its own shortcuts, fields and menus
 * keep what is typed in them, and nothing behind a dialog gets any.
 * @param {HTMLElement} target
 * @param {KeyMap} keys
 */
function bindKeys(target, keys) {
  target.addEventListener("keydown", (event) => {
    const source = /** @type {HTMLElement} */ (event.target);
    const isTaken =
      document.querySelector("dialog[open]") ||
      (source !== target && source.matches("input, select")) ||
      (source.matches("button") && ["Enter", " "].includes(event.key));
    if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key](event);
  });
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * Scrolls as little as brings a row into view.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} height
 */
function revealRow(scroller, top, height) {
  scroller.scrollTop = clamp(scroller.scrollTop, top + height - scroller.clientHeight, top);
}

/**
 * The first row in view, and the one after the last.
 * @param {HTMLElement} scroller
 * @param {number} rowHeight
 * @param {number} rowCount
 */
function rowsInView({ scrollTop, clientHeight }, rowHeight, rowCount) {
  const end = Math.min(rowCount, Math.ceil((scrollTop + clientHeight) / rowHeight));
  return [Math.max(0, Math.floor(scrollTop / rowHeight)), end];
}
