"use strict";
// Unpacks the data that perch put in the page.

/** @returns {Promise<PageData>} */
async function loadData() {
  const carrier = byId("data");
  const packed = atob(carrier.textContent ?? "");
  carrier.remove();
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return withPrintableText(await new Response(json).json());
}

/**
 * Changes every string in place. A reviver would do it, but is called for each number too.
 * @param {any} value
 * @returns {any}
 */
function withPrintableText(value) {
  if (typeof value === "string") return printable(value);
  if (Array.isArray(value)) {
    const isNumbers = typeof value[0] === "number" && typeof value.at(-1) === "number";
    return isNumbers ? value : value.map(withPrintableText);
  }
  for (const key in value) value[key] = withPrintableText(value[key]);
  return value;
}
