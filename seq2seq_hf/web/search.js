// Greedy search for one sentence, over the graphs of translation/onnx_graphs.py and within translation/constraints.py.

import { profile } from "./text/constants.js";
import { Tensor } from "./vendor/onnxruntime.js";

const createIds = (values, shape = [values.length]) => new Tensor("int32", Int32Array.from(values), shape);

/** Return the target's token `ids`, and each token's `attention` to the source if the direction writes <unk>. */
export async function search(encoder, decoder, direction, sourceIds, forbiddenNgramSize = 0) {
  const candidateIds = selectCandidates(direction, sourceIds);
  const columnIds = direction.common_ids && [...direction.common_ids, ...candidateIds];
  const inputs = await run(encoder, {
    source_ids: createIds(sourceIds, [1, sourceIds.length]),
    lengths: createIds([sourceIds.length]),
    candidate_ids: createIds(candidateIds, [1, candidateIds.length]),
  });
  Object.assign(inputs, { parents: createIds([0]), row_slots: createIds([0]), slot_rows: createIds([0], [1, 1]) });
  const [minLength, maxLength] = computeLengthLimits(direction, sourceIds);
  const [ids, attention] = [[direction.start_id], []];
  while (ids.length < maxLength) {
    inputs.token_ids = createIds(ids.slice(-1));
    inputs.position = new Tensor("float32", [ids.length - 1], [1]);
    const outputs = await run(decoder, inputs);
    const bannedIds = findBannedIds(direction, sourceIds, ids, forbiddenNgramSize);
    if (ids.length < minLength) bannedIds.add(direction.end_id);
    let [bestId, bestScore] = [direction.end_id, -Infinity];
    outputs.logits.data.forEach((score, column) => {
      const id = columnIds ? columnIds[column] : column;
      if (score > bestScore && !bannedIds.has(id)) [bestId, bestScore] = [id, score];
    });
    if (bestId === direction.end_id) break;
    ids.push(bestId);
    if (direction.unknown_id !== null) attention.push(sumHeads(outputs.attention, sourceIds.length));
    inputs.state = outputs.next_state;
  }
  return { ids: ids.slice(1), attention };
}

const run = (session, inputs) => session.run(Object.fromEntries(session.inputNames.map((name) => [name, inputs[name]])));

/** Return the source's rare tokens and their likely translations, or only the pad token, which scores -inf. */
function selectCandidates({ candidates, pad_id }, sourceIds) {
  const ids = [...new Set(sourceIds.flatMap((id) => candidates?.[id] ?? []))];
  return ids.length ? ids.sort((first, second) => first - second) : [pad_id];
}

function findBannedIds({ control_ids, marker_ids }, sourceIds, ids, ngramSize) {
  const bannedIds = new Set([...control_ids, ...marker_ids.filter((id) => !sourceIds.includes(id) || ids.includes(id))]);
  const prefix = ids.slice(ids.length - ngramSize + 1);
  for (let start = 0; ngramSize && start + ngramSize <= ids.length; start++) {
    if (prefix.every((id, offset) => id === ids[start + offset])) bannedIds.add(ids[start + prefix.length]);
  }
  return bannedIds;
}

function computeLengthLimits({ rules, marker_ids, number_flag_id }, sourceIds) {
  const { min_ratio, max_ratio, long_ratio } = rules.source.lengths;
  let [length, isShown] = [0, false]; // a number's flag and text are not translated
  for (const id of sourceIds) {
    isShown = id === number_flag_id || (isShown && !marker_ids.includes(id));
    length += !isShown;
  }
  const minRatio = length >= profile.LONG_SENTENCE ? Math.max(min_ratio, long_ratio) : min_ratio;
  return [Math.max(Math.floor(minRatio * length) - 1, 2), Math.ceil(max_ratio * sourceIds.length) + 4];
}

function sumHeads(weights, sourceLength) {
  const sums = new Float32Array(sourceLength);
  weights?.data.forEach((weight, index) => (sums[index % sourceLength] += weight));
  return weights && sums;
}
