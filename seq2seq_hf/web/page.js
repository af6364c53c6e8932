// The form. The translation always belongs to the text and the direction that are shown.

import manifest from "./manifest.js";

const MAX_CHARACTERS = 100_000;
const [form, select, swapButton, input, output, copyButton, progress, status, terms] =
  "form direction swap input output copy progress status terms".split(" ").map((id) => document.getElementById(id));
const choices = manifest.models.flatMap((model, modelIndex) =>
  model.directions.map((direction, index) => ({ ...direction, terms: model.terms, model: modelIndex, direction: index })),
);
const worker = new Worker("worker.js", { type: "module" });
let [requestId, isComplete] = [0, false];

const getChoice = () => choices[select.selectedIndex];
const findReverse = ({ model, direction }) => choices.findIndex((one) => one.model === model && one.direction !== direction);
const formatMegabytes = (bytes) => (bytes / 1e6).toFixed(1);

function showStatus(message, isError = false) {
  status.textContent = message;
  status.classList.toggle("error", isError);
}

/** Clear the translation, cancel any that is running, and translate `text` if there is one. */
function sendRequest(text = "") {
  const { model, direction } = getChoice();
  [output.value, copyButton.disabled, isComplete] = ["", true, false];
  worker.postMessage({ id: ++requestId, model, direction, text });
  showStatus(text && "Translating…");
}

function translate() {
  if (input.value.length > MAX_CHARACTERS) {
    sendRequest();
    showStatus(`The text has more than ${MAX_CHARACTERS.toLocaleString("en")} characters. Translate it in parts.`, true);
  } else if (input.value.trim()) {
    sendRequest(input.value.toWellFormed());
  } else {
    showStatus("Type something to translate.");
    input.focus();
  }
}

function showDirection() {
  const choice = getChoice();
  [input.lang, output.lang, input.placeholder, terms.textContent] = [choice.source, choice.target, choice.example, choice.terms];
  swapButton.disabled = findReverse(choice) < 0;
  sendRequest();
  if (input.value.trim()) translate();
}

worker.onmessage = ({ data: { id, receivedBytes, totalBytes, isLoaded, part, isDone, error } }) => {
  if (id !== requestId) return;
  progress.hidden = !totalBytes;
  if (totalBytes) {
    progress.value = receivedBytes / totalBytes;
    showStatus(`Loading the model: ${formatMegabytes(receivedBytes)} of ${formatMegabytes(totalBytes)} MB`);
  }
  if (part) output.value += part;
  if (isLoaded && status.textContent.startsWith("Loading")) showStatus("Translating…");
  if (isDone) [isComplete, copyButton.disabled] = [Boolean(output.value), !output.value];
  if (isDone && status.textContent === "Translating…") showStatus(isComplete ? "" : "Ready.");
  if (error) showStatus(`The model could not run (${error}). Check the connection, then press Translate.`, true);
};
worker.onerror = () => showStatus("This browser could not start the translator. Reload, or try a newer browser.", true);

form.onsubmit = (event) => {
  event.preventDefault();
  translate();
};
input.oninput = () => (output.value || status.textContent) && sendRequest();
input.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
select.onchange = showDirection;
swapButton.onclick = () => {
  if (isComplete) input.value = output.value;
  select.selectedIndex = findReverse(getChoice());
  showDirection();
};
copyButton.onclick = async () => {
  output.select();
  try {
    await navigator.clipboard.writeText(output.value);
    showStatus("Copied.");
  } catch {
    showStatus("The browser did not allow copying. The translation is selected: copy it from there.");
  }
};

select.append(...choices.map((choice) => new Option(choice.label)));
showDirection();
navigator.serviceWorker?.register("service-worker.js", { type: "module" }).catch(console.warn);
