// Reads { rules, tokens, jobs } and prints each job's result. The test copies this file beside the page's modules.

import { json } from "node:stream/consumers";

import { getForbiddenNgramSize, removeRepeatedNgrams } from "./text/loops.js";
import { createRules, preprocessSentence } from "./text/processing.js";
import { Segmenter, join, unwrapLines } from "./text/segments.js";

const { rules: descriptions, tokens, jobs } = await json(process.stdin);
const allRules = new Map(Object.entries(descriptions).map(([pair, rules]) => [pair, createRules(rules, tokens)]));
const functions = {
  findCopies: (pair, text) => preprocessSentence(text, allRules.get(pair)).spans.map((span) => span.copy),
  findLoop: (source, output) => [getForbiddenNgramSize(source, output), removeRepeatedNgrams(source, output)],
  unwrapLines,
  async translate(pair, text, outputs) {
    const segmenter = new Segmenter(allRules.get(pair), (input) => input.split(" ").filter(Boolean));
    const inputs = [];
    const translateSegment = (segment) => segmenter.restore(segment, outputs[inputs.push(segment.modelInput) - 1] ?? "");
    const parts = await Array.fromAsync(join(segmenter.split(text), translateSegment));
    return [inputs, parts.join("")];
  },
};
const results = [];
for (const [name, ...values] of jobs) results.push(await functions[name](...values));
console.log(JSON.stringify(results));
