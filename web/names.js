"use strict";
// Names: made safe to look at, shortened, and searched.

/** Control characters but tab and newline, and the marks that reorder the text around them. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|\p{Bidi_Control}/gu;
/** An operator's name, whose brackets enclose nothing; an arrow; or a bracket. */
const ANGLE_BRACKETS = /operator ?(?:<=>|<<=?|>>=?|[<>]=?)|->|[<>]/g;

/** @param {string} text */
function printable(text) {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * `map<int, int>::find` becomes `map<…>::find`. Brackets that follow no name are kept, as in Rust's
 * `<Vec<T> as Drop>::drop` and Java's `<init>`.
 * @param {string} name
 */
function shortName(name) {
  if (!name.includes("<")) return name;
  let short = "";
  let copied = 0;
  let opening = 0;
  let depth = 0;
  for (const { 0: token, index } of name.matchAll(ANGLE_BRACKETS)) {
    if (token === "<" && (depth || /[\w\])< ]/.test(name.charAt(index - 1)))) {
      if (depth++ === 0) opening = index;
    } else if (token === ">" && depth && --depth === 0) {
      short += `${name.slice(copied, opening)}<…>`;
      copied = index + 1;
    }
  }
  return short + name.slice(copied);
}

/**
 * Ever shorter forms of a name, each without one more of its namespaces.
 * @param {string} name
 */
function labelsFor(name) {
  const labels = [shortName(name)];
  for (let scope; (scope = /^(?:\w+(?:<…>)?|\(anonymous namespace\))::(.+)/.exec(labels[0]));) {
    labels.unshift(scope[1]);
  }
  return labels.reverse();
}

/**
 * A query is text, or a regular expression between slashes. Case counts only if it has a capital.
 * Text without a `<` is not sought in template arguments, where "alloc" is in half of all C++.
 * @param {string} query
 * @returns {((name: string) => boolean) | null} null for a faulty expression
 */
function matcherFor(query) {
  const expression = /^\/(.+)\/$/.exec(query)?.[1];
  const flags = query === query.toLowerCase() ? "i" : "";
  try {
    const pattern = new RegExp(expression ?? escapeForPattern(query), flags);
    if (expression || /<(?!…)/.test(query)) return (name) => pattern.test(name);
    return (name) => pattern.test(shortName(name));
  } catch {
    return null;
  }
}

/** @param {string} text */
function escapeForPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * The query that matches one name, and none that merely contains it.
 * @param {string} name
 */
function exactQuery(name) {
  return `/^${escapeForPattern(name)}$/`;
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
