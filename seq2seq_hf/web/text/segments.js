// translation/segments.py, which documents each function. A piece is a segment, or a string that is copied.

import { segments } from "./constants.js";
import { postprocessTranslation, preprocessSentence } from "./processing.js";
import { splitClauses, splitSentences } from "./sentences.js";
import { MARKERS, isNumber } from "./spans.js";
import { contains, findSuffix, getFirstCharacter, matchAt, stripEnd } from "./strings.js";

const UNSPACED_GAPS = new Map(Object.entries({ " ": "", ", ": "，", "; ": "；" }));
const SPACED_GAPS = new Map(Object.entries({ "": " ", "，": ", ", "；": "; ", "、": ", " }));
export const isUnspaced = (text) => contains(segments.UNSPACED, text);

export class Segmenter {
  /** `encode` maps a text to its token ids. */
  constructor(rules, encode) {
    Object.assign(this, { rules, encode });
  }

  *split(text) {
    for (const [index, line] of text.split(segments.HARD_BREAK).entries()) {
      for (const sentence of index % 2 ? [line] : splitSentences(line, this.rules)) {
        const start = matchAt(segments.LEADING, sentence)[0].length;
        const end = start + findSuffix(segments.TRAILING, sentence.slice(start));
        yield sentence.slice(0, start);
        yield* this.#splitSentence(sentence.slice(start, end));
        yield sentence.slice(end);
      }
    }
  }

  restore(segment, output) {
    if (segment.isContinued && !/[.。]$/u.test(segment.source)) output = stripEnd(output, ".。");
    return postprocessTranslation(output, segment, this.rules);
  }

  *#splitSentence(sentence) {
    const measureLoad = (text) => this.#measureLoad(this.#createSegment(text));
    const clauses = measureLoad(sentence) <= 1 ? [sentence] : [...splitClauses(sentence, this.rules, measureLoad)];
    for (const clause of clauses.slice(0, -1)) {
      const core = stripEnd(clause, segments.CLAUSE_SEPARATORS);
      yield this.#skipWordless(this.#createSegment(core, true));
      yield clause.slice(core.length);
    }
    yield this.#skipWordless(this.#createSegment(clauses.at(-1)));
  }

  #createSegment(source, isContinued = false) {
    const prepared = preprocessSentence(source, this.rules);
    return { ...prepared, source, isContinued, ids: this.encode(prepared.modelInput) };
  }

  #measureLoad(segment) {
    return segment.spans.length > MARKERS.length ? 2 : segment.ids.length / this.rules.source.lengths.long_tokens;
  }

  #skipWordless(segment) {
    const unshown = segment.modelInput.replace(segments.SHOWN_NUMBER, "");
    if (/\p{L}/u.test(unshown) || (unshown && !this.rules.source.masking.kinds.length)) return segment;
    return segment.spans.some(isNumber) ? this.restore(segment, unshown) : segment.source;
  }
}

/** Translate the segments among `pieces`, and yield the output part by part. */
export async function* join(pieces, translateSegment) {
  let [previous, gap] = [null, ""];
  for (const piece of pieces) {
    if (typeof piece === "string") {
      gap += piece;
      continue;
    }
    const translation = await translateSegment(piece);
    if (previous !== null) {
      const boundary = [...previous].slice(-3).join("") + getFirstCharacter(translation);
      gap = (isUnspaced(boundary) ? UNSPACED_GAPS : SPACED_GAPS).get(gap) ?? gap;
    }
    yield gap + translation;
    [previous, gap] = [translation, ""];
  }
  yield gap;
}

/** Join the lines of a wrapped sentence: each continues in lower case, and the last has a sentence's end. */
export const unwrapLines = (text) =>
  text.replace(/^(?:.*[\p{L}\p{N},;'’] *\r?\n(?=\p{Ll}))+.*/gmu, (lines) =>
    /\p{Sentence_Terminal}[^\p{L}]*$/u.test(lines.slice(-20)) ? lines.replace(/ *\r?\n/gu, " ") : lines,
  );
