// text/numbers.py, which documents each function. Scaled values are exact: integers in units of 10^-12.

import { numbers } from "./constants.js";
import { findAll, matchAt, matchWhole, stripEnd } from "./strings.js";

const { CHINESE_CURRENCIES, EXPONENTS } = numbers;
const FRACTION_DIGITS = 12;
const DECIMAL = new RegExp(numbers.DECIMAL, "gu");
const SCALE = new RegExp(Object.keys(EXPONENTS).join("|"), "gu");

export function convertClock(time, target) {
  const [digits, minute = "00"] = time.match(/\p{Nd}+/gu);
  const hour = (Number(digits) % 12) + (/p/i.test(time) ? 12 : 0);
  return target === "fr" ? `${hour} h ${minute}`.replace(/ 00$/, "") : `${hour}:${minute}`;
}

export function convertScaled(number, target) {
  const starts = number.split(/(?<=\p{Nd})[-–~](?=\p{Nd})/u);
  const exponents = [];
  let total = 0n;
  for (const [, digits, scale] of findAll(numbers.SCALED_TERM, starts.pop())) {
    const words = scale.toLowerCase().match(SCALE);
    if (words) exponents.push(words.reduce((sum, word) => sum + EXPONENTS[word], 0));
    else exponents.push(digits.length === 1 ? exponents.at(-1) - 1 : 0);
    total += parseDecimal(digits, exponents.at(-1));
  }
  const values = starts.map((start) => {
    const digits = start.replace(/^[-−]/u, "");
    return parseDecimal(digits, parseDecimal(digits, exponents[0]) < total ? exponents[0] : 0);
  });
  return /^[-−]?/u.exec(number)[0] + [...values, total].map((value) => formatScaled(value, target)).join("-");
}

export function convertNumber(number, following, source, target) {
  const scaled = numbers.SCALED[[source.language, target.language]];
  const end = scaled && matchWhole(DECIMAL, number) && matchAt({ source: `${numbers.RANGE_END}(${scaled})` }, following);
  if (end) {
    const start = convertScaled(`${number}-${end[1]}`, target.language).split("-")[0];
    if (start !== formatScaled(parseDecimal(number), target.language)) return start;
  }
  if (target.language === "zh" && CHINESE_CURRENCIES[number[0]] && /^.[\p{Nd}.,]{2,}$/u.test(number)) {
    number = number.slice(1) + CHINESE_CURRENCIES[number[0]];
  }
  if (!(source.numbers.decimal && target.numbers.decimal) || /:|^\p{Nd}+$/u.test(number)) return number;
  const unit = matchAt(numbers.NEXT_UNIT, following);
  const hasUnit =
    (unit && (!unit[1] || source.numbers.units.has(unit[1].toLowerCase()))) || /[^\p{Nd}., /–-]/u.test(number);
  return number.replace(numbers.DIGITS, (digits) => convertSeparators(digits, source.numbers, target.numbers, hasUnit, unit));
}

function convertSeparators(digits, source, target, hasUnit, hasNoun) {
  const marks = digits.match(/\P{Nd}/gu) ?? [];
  const separators = [...new Set(marks)].join("");
  const isGrouped = /^[1-9]\p{Nd}{0,2}(?:\P{Nd}\p{Nd}{3})+$/u.test(digits);
  let [group, decimal] = "\0\0";
  if (separators.length === 2 && separators[1] !== " ") {
    [group, decimal] = separators;
  } else if (separators === source.decimal) {
    if (hasUnit || isGrouped || source.decimal === ",") decimal = source.decimal;
  } else if (separators.length === 1 && isGrouped) {
    const isUsual = separators === source.group && !(source.group === "." && marks.length === 3);
    const isCount = separators === " " && hasNoun && marks.length === 1;
    if (hasUnit || isUsual || isCount || digits.endsWith("000")) group = separators;
  }
  const pattern = String.raw`(?:[1-9]\p{Nd}{0,2}(?:[${group}]\p{Nd}{3})+|\p{Nd}*)(?:[${decimal}]\p{Nd}+)?`;
  if (!matchWhole({ source: pattern }, digits)) return digits;
  return digits.replace(/\P{Nd}/gu, (mark) => (mark === decimal ? target.decimal : target.group));
}

/** Unicode encodes each script's digits in a run of ten, and some runs are adjacent. */
function getDigitValue(digit) {
  let count = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - count - 1))) count += 1;
  return count % 10;
}

function parseDecimal(digits, exponent = 0) {
  const [whole, fraction = ""] = digits.replaceAll(",", "").replace(/\p{Nd}/gu, getDigitValue).split(".");
  return BigInt(whole + fraction.padEnd(FRACTION_DIGITS + exponent, "0"));
}

function formatScaled(value, language) {
  const scales = Object.entries(numbers.TARGET_SCALES[language]); // in ascending order
  const [exponent, word] = scales.findLast(([exponent]) => value >= parseDecimal("1", Number(exponent))) ?? [0, ""];
  const fractionCount = FRACTION_DIGITS + Number(exponent);
  const digits = String(value).padStart(fractionCount + 1, "0");
  const [whole, fraction] = [digits.slice(0, -fractionCount), stripEnd(digits.slice(-fractionCount), "0")];
  return (word ? whole : BigInt(whole).toLocaleString("en")) + (fraction && `.${fraction}`) + word;
}
