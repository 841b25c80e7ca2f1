"use strict";
// The one tooltip.

const TOOLTIP_OFFSET = 14;

/**
 * Shows it beside a point of the window, on whichever side has room.
 * @param {{ clientX: number, clientY: number }} point
 * @param {string} title
 * @param {Fact[]} facts
 */
function showTooltip({ clientX, clientY }, title, facts) {
  const tooltip = byId("tooltip");
  tooltip.replaceChildren(element("div", "full-name", title), factList(facts));
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = clamp(clientX + TOOLTIP_OFFSET, 0, innerWidth - width - TOOLTIP_OFFSET);
  const below = clientY + TOOLTIP_OFFSET;
  const top = below + height < innerHeight ? below : Math.max(0, clientY - TOOLTIP_OFFSET - height);
  tooltip.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
