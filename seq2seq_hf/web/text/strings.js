// Python's string predicates and regex methods. Patterns have the flags "gu", and these functions keep no state in them.

export const isUpper = (text) => /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
export const isLower = (text) => /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
export const isTitle = (text) =>
  /\p{Cased}/u.test(text) && !/\p{Cased}\p{Uppercase}|(?<!\p{Cased})\p{Lowercase}/u.test(text);
export const getFirstCharacter = (text) => /^.?/su.exec(text)[0];
export const countCharacters = (text) => [...text].length;
export const stripEnd = (text, characters) => text.slice(0, findSuffix(new RegExp(`[${characters}]*`, "u"), text));

const variants = new Map();

function execute(source, text, index) {
  if (!variants.has(source)) variants.set(source, new RegExp(source, "yu"));
  const pattern = variants.get(source);
  pattern.lastIndex = index;
  return pattern.exec(text);
}

export const matchAt = (pattern, text, index = 0) => execute(pattern.source, text, index);
export const matchWhole = (pattern, text) => execute(`(?:${pattern.source})$`, text, 0);
export const contains = (pattern, text) => text.search(pattern) >= 0;
export const findAll = (pattern, text) => [...text.matchAll(pattern)];
export const getEnd = (match) => match.index + match[0].length;

/** Return the start of the match that ends `text`. A lookbehind matches backwards, in linear time. */
export const findSuffix = (pattern, text) => text.length - execute(`(?<=(${pattern.source}))`, text, text.length)[1].length;

/** Return the first of `items` with the smallest `getKey`. */
export const findMinimum = (items, getKey) => items.reduce((best, item) => (getKey(item) < getKey(best) ? item : best));
