"use strict";
// Turns a listing, whose weights are by instruction, into rows of source.

/**
 * @typedef {object} SourceRow
 * @property {"file" | "line" | "gap"} kind
 * @property {string} text a file's path, or a line
 * @property {number} number
 * @property {number} weight
 * @property {number[]} instructions
 * @property {string} inlined the inlined function that the line is in
 */

/**
 * @param {SourceRow["kind"]} kind
 * @param {string} text
 * @returns {SourceRow}
 */
function sourceRow(kind, text, number = 0) {
  return { kind, text, number, weight: 0, instructions: [], inlined: "" };
}

/**
 * An inlined instruction counts both at its own line and at the line that called for it. The
 * function's own file is first, and the others follow by weight.
 * @param {Listing} listing
 * @param {number[]} weights
 * @returns {SourceRow[]}
 */
function annotateSource({ files, instructions }, weights) {
  const sections = files.map(({ path, lines }) => ({
    heading: sourceRow("file", path),
    lines: new Map(lines.map(([number, text]) => [number, sourceRow("line", text, number)])),
  }));

  /** @type {(file: number, number: number, instruction: number) => SourceRow | undefined} */
  const count = (file, number, instruction) => {
    if (file < 0 || !number) return;
    const { heading, lines } = sections[file];
    // Where the file is missing, its line numbers are still worth having.
    const line = lines.get(number) ?? sourceRow("line", "", number);
    lines.set(number, line);
    for (const row of [heading, line]) {
      if (row.instructions.at(-1) === instruction) continue;
      row.instructions.push(instruction);
      row.weight += weights[instruction];
    }
    return line;
  };
  instructions.inlined.forEach((inlined, at) => {
    const outer = count(instructions.outerFile[at], instructions.outerLine[at], at);
    const inner = count(instructions.file[at], instructions.line[at], at);
    if (inner && inner !== outer) inner.inlined ||= inlined;
  });

  const own = sections[instructions.outerFile.find((file) => file >= 0) ?? 0];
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
