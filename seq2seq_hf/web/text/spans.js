// text/spans.py, which documents each function. A span is { start, end, kind, copy }.

import { spans as constants } from "./constants.js";
import { convertClock, convertNumber, convertScaled } from "./numbers.js";
import {
  contains,
  countCharacters,
  findAll,
  findMinimum,
  findSuffix,
  getEnd,
  isLower,
  isTitle,
  isUpper,
  matchAt,
} from "./strings.js";

export const { MARKERS, NUMBER_FLAG, WORD } = constants;
export const isNumber = (span) => ["number", "affixed_number", "currency"].includes(span.kind);
export const simplify = (text, typography) =>
  Array.from(text, (character) => typography.simplifications.get(character) ?? character).join("");

export function findSpans(text, { source, target, spanPattern }) {
  const spans = [];
  for (const match of contains(constants.MAY_HAVE_SPAN, text) ? findAll(spanPattern, text) : []) {
    let [kind, copy] = Object.entries(match.groups).find(([, content]) => content !== undefined);
    const following = text.slice(getEnd(match), getEnd(match) + 60);
    if (kind === "clock") [kind, copy] = ["number", convertClock(copy, target.language)];
    else if (kind === "scaled") [kind, copy] = ["number", convertScaled(copy, target.language)];
    else if (kind === "number") {
      if (matchAt(constants.CASED, following)) kind = "affixed_number";
      copy = convertNumber(copy, following, source, target);
    }
    if (source.masking.kinds.includes(kind)) spans.push({ start: match.index, end: getEnd(match), kind, copy });
  }
  return spans;
}

export function findNames(text, { source: { masking, typography }, alphabet }) {
  const countUnknown = (word) => [...word].filter((character) => !alphabet.has(character)).length;
  let matches = [];
  if (masking.names !== "none" && !(isUpper(text) && typography.capitalizes)) {
    matches = findAll(constants.NAME, text)
      .slice(masking.names === "inner" ? 1 : 0)
      .filter(([word]) => (typography.simplified || !isLower(word)) && isUnknown(word, masking));
  }
  for (const match of masking.kinds.length && countUnknown(text) ? findAll(constants.LETTER_RUN, text) : []) {
    const letters = simplify(match[0], typography).toLowerCase();
    const count = countUnknown(letters);
    if (2 * count > countCharacters(letters) || (count && isTitle(match[0]))) matches.push(match);
  }
  return matches.map((match) => ({ start: match.index, end: getEnd(match), kind: "name", copy: match[0] }));
}

function isUnknown(name, { usualForms, capitalizesNouns }) {
  const endsInNoun = (word) => {
    const starts = Array.from({ length: Math.min(word.length, 60) - 6 }, (_, index) => index + 3);
    return starts.some((start) => isTitle(usualForms.get(word.slice(start)) ?? ""));
  };
  return name
    .toLowerCase()
    .split("-")
    .some((word) => !usualForms.has(word) && !(capitalizesNouns && endsInNoun(word)));
}

export function mergeSpans(text, spans) {
  const merged = [];
  for (const span of spans.toSorted((first, second) => first.start - second.start || second.end - first.end)) {
    const last = merged.at(-1);
    const gap = last && text.slice(last.end, span.start);
    if (last && (isNumber(span) || isNumber(last) ? [""] : ["", " ", "-"]).includes(gap)) {
      last.copy += span.start >= last.end ? gap + span.copy : text.slice(last.end, span.end);
      last.end = Math.max(last.end, span.end);
    } else merged.push({ ...span });
  }
  return merged;
}

export function maskSpans(text, spans) {
  for (const [index, span] of [...spans.slice(0, MARKERS.length).entries()].reverse()) {
    const [left, right] = findAttachedWords(text, span).map((isAttached) => (isAttached ? " " : ""));
    text = text.slice(0, span.start) + left + MARKERS[index] + right + text.slice(span.end);
  }
  return text;
}

export function restoreSpans(output, text, spans) {
  const unused = new Map(spans.slice(0, MARKERS.length).map((span, index) => [MARKERS[index], span]));
  for (const [marker, { start, end }] of unused) {
    const [before, after] = [text.slice(0, start), text.slice(end)].map(countCharacters);
    if (!output.includes(marker)) output = insertMarker(output, marker, before / Math.max(before + after, 1));
  }
  const pieces = output.split(constants.MARKER).map((piece) => piece.replaceAll(NUMBER_FLAG, ""));
  let [restored, copyEnd] = [pieces[0], -1];
  for (let index = 1; index < pieces.length; index += 4) {
    const [before, marker, after, following] = pieces.slice(index, index + 4);
    const span = unused.get(marker);
    if (!unused.delete(marker)) {
      restored += after + following;
      continue;
    }
    const [left, right] = findAttachedWords(text, span);
    const joinsLeft = /(?:[\p{LC}\p{Nd}]|\p{Nd}[.,])$/u.test(restored.slice(-3)) && /^[\p{L}\p{N}]/u.test(span.copy);
    const takesSuffix = isNumber(span) && /[\p{Nd}²³]$/u.test(span.copy);
    const joinsRight =
      (takesSuffix ? /^[.,]?\p{Nd}/u : /^[\p{LC}\p{Nd}]/u).test(following) && /[\p{L}\p{N}]$/u.test(span.copy);
    restored += (left ? "" : before || (joinsLeft || restored.length === copyEnd ? " " : "")) + span.copy;
    copyEnd = restored.length;
    restored += (right ? "" : after || (joinsRight ? " " : "")) + following;
  }
  return restored;
}

function insertMarker(output, marker, fraction) {
  const end = findSuffix(constants.FINAL_PUNCTUATION, output);
  const boundaries = [0, ...findAll(/ |(?<=[，、])/gu, output.slice(0, end)).map((space) => space.index), end];
  const index = findMinimum(boundaries, (boundary) => Math.abs(boundary - fraction * end));
  return index ? `${output.slice(0, index)} ${marker}${output.slice(index)}` : `${marker} ${output}`.trim();
}

function findAttachedWords(text, span) {
  if (isNumber(span)) return [false, false];
  return [matchAt(/(?<=\p{LC})/u, text, span.start), matchAt(constants.CASED, text, span.end)];
}
