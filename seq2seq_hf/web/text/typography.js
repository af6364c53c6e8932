// text/typography.py, which documents each function.

import { typography } from "./constants.js";
import { contains, findAll, matchAt } from "./strings.js";

const { BRACKETS, CLOSING_QUOTE, PAIRED_MARK, PAIRS, QUOTE } = typography;

export function normalize(text) {
  text = text.replace(typography.INVISIBLE, "").replace(typography.COMPATIBILITY_FORM, (form) => form.normalize("NFKC"));
  const parts = text.split(typography.MARK_RUN).map((part) => part.normalize("NFC"));
  return parts.join("").replace(/[\s\x1c-\x1f\x85]+/gu, " ").trim();
}

export const normalizeApostrophes = (text, apostrophe) =>
  text.replace(apostrophe === "'" ? typography.APOSTROPHE : typography.INNER_APOSTROPHE, apostrophe);

export const normalizeQuotes = (text, quotes) =>
  text
    .split(QUOTE)
    .map((part, index) => (index % 2 ? quotes[0] + part.trim() + quotes[1] : part))
    .join("");

function findUnmatched(text, pair) {
  if (!BRACKETS[pair]) {
    const indices = findAll(QUOTE, text).map((quote) => quote.index);
    const closing = indices.length && matchAt(CLOSING_QUOTE, text, indices[0]) ? indices.slice(0, 1) : [];
    return [closing, (indices.length - closing.length) % 2 ? indices.slice(-1) : []];
  }
  const [closing, opening] = [[], []];
  for (const bracket of findAll(BRACKETS[pair], text)) {
    if (bracket[1]) opening.push(bracket.index);
    else if (opening.length) opening.pop();
    else closing.push(bracket.index);
  }
  return [closing, opening];
}

export function completePairs(text) {
  text = text.replace(typography.OUTER_QUOTATION, (quoted) => quoted.replace(QUOTE, "'"));
  let [prefix, suffix] = ["", ""];
  for (const pair of PAIRS) {
    const [closing, opening] = findUnmatched(text, pair);
    if (closing.length) prefix = pair[0] + prefix;
    if (opening.length) suffix += pair[1];
  }
  return [prefix + text + suffix, prefix, suffix];
}

export function balancePairs(text, prefix, suffix, quotes) {
  for (const pair of prefix || suffix || contains(PAIRED_MARK, text) ? PAIRS : []) {
    text = removeCharacters(text, findUnmatched(text, pair).flat());
    const [pattern, isOpened, isClosed] = [BRACKETS[pair] ?? QUOTE, prefix.includes(pair[0]), suffix.includes(pair[1])];
    if (isOpened !== isClosed && !contains(pattern, text)) text = pair[0] + text + pair[1];
    if (pattern === QUOTE) text = normalizeQuotes(text, quotes);
    const indices = findAll(pattern, text).map((mark) => mark.index);
    text = removeCharacters(text, [...(isOpened ? indices.slice(0, 1) : []), ...(isClosed ? indices.slice(-1) : [])]);
  }
  return text;
}

function removeCharacters(text, indices) {
  if (!indices.length) return text;
  const removed = new Set(indices);
  const kept = text.split("").filter((_, index) => !removed.has(index));
  return kept.join("").replace(/ (?=[ .,])/gu, "").trim();
}
