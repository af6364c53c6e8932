// Runs the models off the main thread. A request is { id, model, direction, text }; without text it only loads.

import { downloadFiles } from "./downloads.js";
import manifest from "./manifest.js";
import { Translator } from "./translator.js";
import { env } from "./vendor/onnxruntime.js";

env.wasm.numThreads = 1; // threads need cross-origin isolation, which a Space's frame lacks
const filesByModel = new Map();
let [latestId, queue, loaded] = [0, Promise.resolve(), null];

onmessage = ({ data: request }) => {
  latestId = request.id;
  const reply = (message) => postMessage({ id: request.id, ...message });
  queue = queue.then(() => handleRequest(request, reply)).catch((error) => reply({ error: error.message ?? String(error) }));
};

async function handleRequest({ id, model, direction, text }, reply) {
  if (id !== latestId) return;
  const translator = await loadTranslator(model);
  await translator.prepare(direction);
  reply({ isLoaded: true });
  for await (const part of text ? translator.translate(text, direction) : []) {
    reply({ part });
    await new Promise((resolve) => setTimeout(resolve)); // so that a newer request can arrive
    if (id !== latestId) return;
  }
  reply({ isDone: true });
}

/** Only one model has sessions at a time, to spare a phone's memory. */
async function loadTranslator(model) {
  if (!filesByModel.has(model)) {
    const files = [...manifest.models[model].files, ...(env.wasm.wasmBinary ? [] : [manifest.runtime])];
    const reportProgress = (receivedBytes, totalBytes) => postMessage({ id: latestId, receivedBytes, totalBytes });
    filesByModel.set(model, await downloadFiles(files, reportProgress));
    env.wasm.wasmBinary ??= filesByModel.get(model)[manifest.runtime.name];
  }
  if (loaded?.model !== model) {
    const previous = loaded;
    loaded = { model, translator: new Translator(filesByModel.get(model)) };
    await previous?.translator.release();
  }
  return loaded.translator;
}
