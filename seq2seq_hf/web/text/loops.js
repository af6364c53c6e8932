// translation/loops.py, which documents each function.

import { loops } from "./constants.js";
import { findAll, getEnd } from "./strings.js";

const findWords = (text) => findAll(loops.WORD, text).map(([word]) => word.toLowerCase());

export function getForbiddenNgramSize(source, output) {
  const [sourceWords, words] = [source, output].map(findWords);
  if (new Set(words).size === words.length) return 0;
  if (sourceWords.length === 1) return Number(words.length > 2 || words[0].length > 1);
  const repeat = findAdjacentRepeat(words);
  if (repeat && !findAdjacentRepeat(sourceWords)) return repeat.length <= 2 ? 2 : 3;
  return countRepeatedNgrams(words, 3) > 2 * countRepeatedNgrams(sourceWords, 2) + 1 ? 3 : 0;
}

export function removeRepeatedNgrams(source, output) {
  let repeat;
  while ((repeat = findAdjacentRepeat(findWords(output))) && !findAdjacentRepeat(findWords(source))) {
    const ends = findAll(loops.WORD, output).map(getEnd);
    output = output.slice(0, ends[repeat.start - 1]) + output.slice(ends[repeat.start + repeat.length - 1]);
  }
  return output;
}

function findAdjacentRepeat(words) {
  for (let size = 1; size <= Math.min(words.length / 2, loops.MAX_REPEAT_WORDS); size++) {
    const length = Math.max(size, 2);
    const equalities = words.slice(size).map((word, index) => Number(word === words[index]));
    const start = equalities.join("").indexOf("1".repeat(length));
    if (start >= 0) return { start: start + size, length };
  }
  return null;
}

function countRepeatedNgrams(words, size) {
  const ngrams = words.slice(size - 1).map((_, start) => words.slice(start, start + size).join(" "));
  return ngrams.length - new Set(ngrams).size;
}
