// text/sentences.py, which documents each function.

import { sentences } from "./constants.js";
import { contains, findAll, findMinimum, getEnd, getFirstCharacter, isLower, matchWhole } from "./strings.js";

export function splitSentences(line, rules) {
  const [isInside, isLowercase, bounds] = [locateSpans(line, rules), isLower(line), [0]];
  const hasOrdinalPoints = sentences.ORDINAL_POINT_LANGUAGES.includes(rules.source.language);
  for (const match of findAll(sentences.SENTENCE_END, line)) {
    const [start, end] = [match.index, getEnd(match)];
    const isOrdinal =
      match[0].trimEnd() === "." &&
      ((start < 20 && matchWhole(sentences.LIST_NUMBER, line.slice(0, start))) ||
        (hasOrdinalPoints && contains(sentences.ORDINAL, line.slice(Math.max(start - 4, 0), start))));
    const continues = isLower(getFirstCharacter(line.slice(end))) && !isLowercase && !"。！？".includes(line[start]);
    if (end < line.length && !(isOrdinal || continues || isInside[end])) bounds.push(end);
  }
  return bounds.map((start, index) => line.slice(start, bounds[index + 1]));
}

export function* splitClauses(sentence, rules, measureLoad) {
  // Indices count code points, as in Python; `offsets` maps them to UTF-16.
  const offsets = [0];
  for (const character of sentence) offsets.push(offsets.at(-1) + character.length);
  const indices = new Map(offsets.map((offset, index) => [offset, index]));
  const isInsideByOffset = locateSpans(sentence, rules);
  const [isInside, ranges] = [offsets.map((offset) => isInsideByOffset[offset]), [[0, offsets.length - 1]]];
  const slice = (start, end) => sentence.slice(offsets[start], offsets[end]);
  while (ranges.length) {
    const [start, end] = ranges.pop();
    const load = end - start <= sentences.WINDOW_CHARACTERS ? measureLoad(slice(start, end)) : 2;
    const windowEnd = Math.min(end, start + sentences.WINDOW_CHARACTERS);
    const margin = Math.floor((windowEnd - start) / 8);
    let cut;
    for (const pattern of sentences.CLAUSE_BREAKS.slice(0, load <= 1 ? 0 : load <= 1.5 ? 2 : undefined)) {
      const candidates = findAll(pattern, slice(start + margin, windowEnd - margin))
        .map((match) => indices.get(offsets[start + margin] + getEnd(match)))
        .filter((index) => start < index && index < end && !isInside[index]);
      if (candidates.length) cut ??= findMinimum(candidates, (index) => Math.abs(2 * index - start - windowEnd));
    }
    if (cut === undefined && load > 1.5) {
      cut = isInside.indexOf(0, Math.floor((start + windowEnd + 1) / 2));
      if (cut >= end) cut = isInside.lastIndexOf(0, end - 1);
    }
    if (start < cut && cut < end) ranges.push([cut, end], [start, cut]);
    else yield slice(start, end);
  }
}

function locateSpans(text, rules) {
  // The second half of a surrogate pair is inside its character.
  const isInside = Uint8Array.from(`${text} `.split(""), (unit) => /[\udc00-\udfff]/.test(unit));
  for (const match of findAll(rules.uncutPattern, text)) isInside.fill(1, match.index + 1, getEnd(match));
  return isInside;
}
