// text/processing.py and text/profile.py, which document each function.

import { processing } from "./constants.js";
import {
  MARKERS,
  NUMBER_FLAG,
  WORD,
  findNames,
  findSpans,
  isNumber,
  maskSpans,
  mergeSpans,
  restoreSpans,
  simplify,
} from "./spans.js";
import { getFirstCharacter, isLower, isUpper, matchAt, matchWhole } from "./strings.js";
import { balancePairs, completePairs, normalize, normalizeApostrophes, normalizeQuotes } from "./typography.js";

/** Build one direction's rules from what `describe_text_rules` wrote, and the tokens of its vocabulary. */
export function createRules(description, tokens) {
  return {
    source: indexProfile(description.source),
    target: indexProfile(description.target),
    spanPattern: new RegExp(description.span_pattern, "gu"),
    uncutPattern: new RegExp(description.uncut_pattern, "gu"),
    vocabulary: new Set(tokens),
    alphabet: new Set(tokens.join("")),
  };
}

function indexProfile({ typography, numbers, masking, ...rest }) {
  const usualForms = new Map(masking.words.split(" ").map((word) => [word.toLowerCase(), word]));
  const capitalizedCount = [...usualForms.values()].filter((word) => isUpper(getFirstCharacter(word))).length;
  const simplified = [...typography.simplified];
  const simplifications = new Map(Array.from(typography.traditional, (key, index) => [key, simplified[index]]));
  return {
    ...rest,
    typography: { ...typography, simplifications },
    numbers: { ...numbers, units: new Set(numbers.unit_words.split(" ")) },
    masking: { ...masking, usualForms, capitalizesNouns: 5 * capitalizedCount > 2 * usualForms.size },
  };
}

export function preprocessSentence(sentence, rules) {
  const { typography, masking } = rules.source;
  const text = normalize(sentence);
  const spans = mergeSpans(text, [...findSpans(text, rules), ...findNames(text, rules)]);
  let [masked, prefix, suffix, enclosure, isUppercase] = [maskSpans(text, spans), "", "", "", false];
  if (masking.kinds.length) {
    [masked, prefix, suffix] = completePairs(masked);
    masked = normalizeQuotes(masked, typography.quotes);
    if (matchWhole(processing.ENCLOSED, masked)) [masked, enclosure] = [masked.slice(1, -1).trim(), masked[0] + masked.at(-1)];
    isUppercase = isUpper(masked) && Boolean(matchWhole(processing.UPPERCASE, masked));
    if (isUppercase) masked = typography.capitalizes ? masked.toLowerCase() : capitalize(masked.toLowerCase());
  }
  masked = simplify(normalizeApostrophes(masked, typography.apostrophe), typography);
  if (typography.capitalizes) masked = restoreUsualForms(masked, rules);
  for (const [index, span] of spans.slice(0, MARKERS.length).entries()) {
    const isShown = masking.shows_numbers && span.end - span.start <= processing.MAX_SHOWN_CHARACTERS;
    const shown = isShown ? text.slice(span.start, span.end).replace(/\p{Co}/gu, "") : "";
    if (isNumber(span)) masked = masked.replaceAll(MARKERS[index], (marker) => NUMBER_FLAG + shown + marker);
  }
  return { modelInput: masked, text, spans, isUppercase, prefix, suffix, enclosure };
}

export function postprocessTranslation(output, sentence, { source, target }) {
  const { quotes } = target.typography;
  output = normalize(output.replaceAll("\ufffd", "")) || sentence.modelInput;
  if (source.masking.kinds.length) {
    if (sentence.enclosure) output = sentence.enclosure[0] + balancePairs(output, "", "", quotes) + sentence.enclosure[1];
    output = balancePairs(output, sentence.prefix, sentence.suffix, quotes);
  }
  if (sentence.isUppercase) output = output.toUpperCase();
  else if (source.typography.capitalizes && isLower(getFirstCharacter(sentence.text))) output = uncapitalize(output, target);
  else if (source.typography.capitalizes && target.typography.capitalizes) output = capitalize(output);
  return sentence.spans.length ? restoreSpans(output, sentence.text, sentence.spans) : output;
}

function restoreUsualForms(text, { source, vocabulary }) {
  const { usualForms } = source.masking;
  const isRecased = matchWhole(processing.UNINFORMATIVE_CASE, text);
  const restoreWord = (typed) => {
    const joined = typed.replaceAll("oe", "œ");
    const word = usualForms.has(joined.toLowerCase()) ? joined : typed;
    return isRecased || matchWhole(processing.EMPHASIS, word) ? (usualForms.get(word.toLowerCase()) ?? word) : word;
  };
  text = capitalize(text.replace(WORD, restoreWord));
  const opening = matchAt(processing.ORDINARY_OPENING, text);
  return opening && !vocabulary.has(` ${opening[0]}`) ? uncapitalize(text, source) : text;
}

const capitalize = (text) => text.replace(processing.FIRST_LETTER, (_, start, letter) => start + letter.toUpperCase());

function uncapitalize(text, { masking }) {
  const word = matchAt(WORD, text)?.[0];
  const isCommon =
    word && word.slice(1) === word.slice(1).toLowerCase() && isLower(masking.usualForms.get(word.toLowerCase()) ?? "");
  return isCommon ? text[0].toLowerCase() + text.slice(1) : text;
}
