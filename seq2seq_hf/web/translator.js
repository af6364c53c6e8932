// One model in the browser: translation/engine.py, for greedy search.

import { search } from "./search.js";
import { getForbiddenNgramSize, removeRepeatedNgrams } from "./text/loops.js";
import { createRules } from "./text/processing.js";
import { Segmenter, isUnspaced, join, unwrapLines } from "./text/segments.js";
import { findMinimum } from "./text/strings.js";
import { InferenceSession } from "./vendor/onnxruntime.js";
import { Tokenizer } from "./vendor/tokenizers.js";

const WEIGHTS = "weights.bin";

export class Translator {
  #decoders = new Map();

  /** `files` maps the name of each file in the model's directory to its bytes. */
  constructor(files) {
    this.files = files;
    const { tokenizer, level, directions } = JSON.parse(new TextDecoder().decode(files["model.json"]));
    this.tokenizer = new Tokenizer(tokenizer, { unk_token: tokenizer.model.unk_token });
    this.level = level;
    const tokens = Object.keys(tokenizer.model.vocab);
    this.directions = directions.map((direction) => {
      const rules = createRules(direction.rules, tokens);
      return { ...direction, segmenter: new Segmenter(rules, (text) => this.tokenizer.encode(text).ids) };
    });
  }

  /** Create the sessions for the direction at `index`, unless they exist. */
  async prepare(index) {
    const options = { externalData: [{ path: WEIGHTS, data: this.files[WEIGHTS] }], graphOptimizationLevel: "disabled" };
    const name = this.directions[index].decoder;
    this.encoder ??= await InferenceSession.create(this.files["encoder.onnx"], options);
    if (!this.#decoders.has(name)) this.#decoders.set(name, await InferenceSession.create(this.files[name], options));
  }

  async release() {
    await Promise.all([this.encoder, ...this.#decoders.values()].map((session) => session?.release()));
  }

  /** Yield the translation of `text`, sentence by sentence. */
  translate(text, index) {
    const direction = this.directions[index];
    return join(direction.segmenter.split(unwrapLines(text)), (segment) => this.#translateSegment(segment, direction));
  }

  async #translateSegment(segment, direction) {
    const decoder = this.#decoders.get(direction.decoder);
    const decode = async (ngramSize) =>
      this.#decode(await search(this.encoder, decoder, direction, segment.ids, ngramSize), segment, direction);
    let output = await decode(0);
    const ngramSize = direction.rules.source.masking.kinds.length && getForbiddenNgramSize(segment.modelInput, output);
    if (ngramSize && this.level !== "character") output = await decode(ngramSize);
    return direction.segmenter.restore(segment, ngramSize ? removeRepeatedNgrams(segment.modelInput, output) : output);
  }

  #decode({ ids, attention }, segment, direction) {
    const tokens = ids.map((id, row) =>
      id === direction.unknown_id
        ? this.#copyUnknown(segment, id, attention[row], row / ids.length)
        : this.tokenizer.id_to_token(id),
    );
    return this.tokenizer.decoder(tokens);
  }

  /** Return the source word that was attended to most or, without attention, is nearest to `fraction` of the source. */
  #copyUnknown({ modelInput, ids }, unknownId, weights, fraction) {
    const words = this.tokenizer.pre_tokenizer(` ${modelInput}`).map((word) => word.trim());
    const columns = [...words.keys()].filter((column) => /^[\p{L}\p{N}]/u.test(words[column]));
    if (!columns.length) return " ";
    const unknownColumns = columns.filter((column) => ids[column] === unknownId);
    const getDistance = (column) => (weights ? -weights[column] : Math.abs(fraction * words.length - column));
    const word = words[findMinimum(unknownColumns.length ? unknownColumns : columns, getDistance)];
    return isUnspaced(word) ? word : ` ${word}`;
  }
}
