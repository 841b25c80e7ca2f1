"use strict";
// Turns a listing, whose weights are by instruction, into rows of source.

/**
 * @typedef {object} SourceRow
 * @property {"file" | "line" | "gap"} kind
 * @property {string} text a file's path, or a line
 * @property {number} number
 * @property {number} weight
 * @property {number[]} instructions
 * @property {Set<string>} functions the inlined ones that the line is in; "" is the listed one
 * @property {string} key of a line, as "PATH:NUMBER"
 */

/**
 * @param {SourceRow["kind"]} kind
 * @param {string} text
 * @returns {SourceRow}
 */
function sourceRow(kind, text, number = 0, key = "") {
  return { kind, text, number, weight: 0, instructions: [], functions: new Set(), key };
}

/**
 * An instruction's own line, and then those of the calls that it is inlined by.
 * @param {Listing} listing
 * @param {number} instruction
 */
function originsOf({ instructions, origins }, instruction) {
  const found = [];
  for (let at = instructions.origin[instruction]; at >= 0; at = origins.caller[at]) found.push(at);
  return found;
}

/**
 * An inlined instruction counts at its own line, and at each line that called for it. The
 * function's own file is first, and the others follow by weight.
 * @param {Listing} listing
 * @param {number[]} weights
 * @returns {SourceRow[]}
 */
function annotateSource(listing, weights) {
  const { files, origins } = listing;
  /** @type {(path: string, number: number, text: string) => SourceRow} */
  const lineRow = (path, number, text) => sourceRow("line", text, number, `${path}:${number}`);
  const sections = files.map(({ path, lines }) => ({
    heading: sourceRow("file", path),
    lines: new Map(lines.map(([number, text]) => [number, lineRow(path, number, text)])),
  }));

  weights.forEach((weight, instruction) => {
    for (const origin of originsOf(listing, instruction)) {
      const number = origins.line[origin];
      if (origins.file[origin] < 0 || !number) continue;
      const { heading, lines } = sections[origins.file[origin]];
      // Where the file is missing, its line numbers are still worth having.
      const line = lines.get(number) ?? lineRow(heading.text, number, "");
      lines.set(number, line);
      line.functions.add(origins.inlined[origin]);
      for (const row of [heading, line]) {
        if (row.instructions.at(-1) === instruction) continue;
        row.instructions.push(instruction);
        row.weight += weight;
      }
    }
  });

  const own = sections[origins.file.find((file, at) => file >= 0 && origins.caller[at] < 0) ?? 0];
  return sections
    .filter((section) => section.lines.size && (section === own || section.heading.weight))
    .sort((a, b) => Number(b === own) - Number(a === own) || b.heading.weight - a.heading.weight)
    .flatMap(({ heading, lines }) => [heading, ...withGaps([...lines.values()])]);
}

/**
 * Lines in order, with a mark where some are left out.
 * @param {SourceRow[]} lines
 */
function withGaps(lines) {
  return lines
    .sort((a, b) => a.number - b.number)
    .flatMap((line, at) => {
      const previous = lines[at - 1];
      const isAfterGap = previous && previous.number + 1 < line.number;
      return isAfterGap && (previous.text || line.text) ? [sourceRow("gap", ""), line] : [line];
    });
}

/**
 * The indexes of the weights that are not 0, the largest first.
 * @param {number[]} weights
 */
function hottestFirst(weights) {
  return [...weights.keys()].filter((at) => weights[at]).sort((a, b) => weights[b] - weights[a]);
}
