// The Translate tab. Gradio runs this once, with `element`, `props` and `server` in scope.
// Events change `state`, and `render` derives the page from it. A result is shown as current only while the inputs
// that produced it are unchanged.

const DEBOUNCE_MS = 250, RETRY_MS = 2000, PROGRESS_MS = 500, STORAGE_KEY = "seq2seq-hf:translate";
const query = (selector) => element.querySelector(selector);
const form = query("form"), fields = form.elements;
const sourceMirror = query(".source .mirror"), targetMirror = query(".target .mirror");
const sliders = [...form.querySelectorAll("[type=range]")];

let routes = JSON.parse(JSON.stringify(props.routes));
// `draft` survives a reload, which Gradio forces after a lost connection.
const draft = { direction: null, text: "", replaced: null, glossaries: {}, settings: {} };
const state = { file: null, glossaryFiles: {}, result: null, request: null, sentenceIndex: 0, choices: {}, notice: "" };
let timer, nextFileId = 0;
try { Object.assign(draft, JSON.parse(sessionStorage.getItem(STORAGE_KEY))); } catch { /* storage is blocked */ }

// Requests

const getRoute = () => routes.find((route) => route.direction === draft.direction) ?? routes[0];
const getPair = () => `${getRoute()?.source} ${getRoute()?.target}`;

function buildPayload() {
  return {
    ...Object.fromEntries(sliders.map((slider) => [slider.name, Number(slider.defaultValue)])),
    strategy: fields.strategy[0].value,
    seed: "",
    encoding: "utf-8",
    glossary_encoding: "utf-8",
    ...getRoute()?.defaults,
    ...draft.settings,
    direction: getRoute()?.direction,
    glossary: draft.glossaries[getPair()] ?? "",
    glossary_file: state.glossaryFiles[getPair()],
    ...(state.file ? { file: state.file } : { text: draft.text }),
  };
}

const getKey = () => JSON.stringify(buildPayload(), (name, value) => (name === "content" ? undefined : value));
const getCurrentResult = () => (state.result?.key === getKey() ? state.result : null);
const hasInput = () => Boolean(state.file || draft.text.trim());

function update(delay = 0) {
  state.notice = "";
  if (!hasInput()) state.result = null;
  try { sessionStorage.setItem(STORAGE_KEY, JSON.stringify(draft)); } catch { /* storage is blocked or full */ }
  render();
  clearTimeout(timer);
  timer = setTimeout(requestTranslation, delay);
}

async function requestTranslation() {
  const key = getKey(), payload = buildPayload(), result = getCurrentResult();
  if (state.request?.jobId && state.request.key !== key) {
    state.request.isCancelled = true;
    server.cancel_document({ job_id: state.request.jobId });
  }
  if (state.request || !hasInput() || (result && !result.isOffline)) return;
  const jobId = state.file && crypto.getRandomValues(new Uint32Array(4)).join("-");
  const request = (state.request = { key, jobId });
  query("progress").removeAttribute("value");
  render();
  const poller = jobId && setInterval(() => showProgress(jobId), PROGRESS_MS);
  const response = await (jobId ? server.translate_document({ ...payload, job_id: jobId }) : server.translate_text(payload));
  clearInterval(poller);
  state.request = null;
  if (key !== getKey() || request.isCancelled) return requestTranslation();
  setResult({ key, payload, ...(response ?? { error: "The server does not answer. Trying again…", isOffline: true }) });
  if (!response) timer = setTimeout(requestTranslation, RETRY_MS);
}

async function showProgress(jobId) {
  const fraction = await server.get_document_progress({ job_id: jobId });
  if (fraction && state.request?.jobId === jobId) query("progress").value = fraction;
}

function setResult(result) {
  URL.revokeObjectURL(state.result?.url);
  if (result.document) result.url = URL.createObjectURL(new Blob([result.document], { type: "application/octet-stream" }));
  Object.assign(state, { result, sentenceIndex: 0, choices: {} });
  query("#explanation").innerHTML = result.explanation ?? ""; // escaped by the server
  render();
}

async function refreshRoutes(model) {
  routes = (await server.list_routes({})) ?? routes;
  draft.direction = routes.find((route) => route.model === model)?.direction ?? draft.direction;
  update();
}

// Rendering

function createElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function setProperties(node, properties) {
  for (const [name, value] of Object.entries(properties)) if (node[name] !== value) node[name] = value;
}

/** Replace the children of `parent` only when `items` change, so that focus and open lists are kept. */
function renderList(parent, items, createChild) {
  if (parent.renderedItems !== (parent.renderedItems = JSON.stringify(items))) parent.replaceChildren(...items.map(createChild));
}

function renderLanguages(route) {
  const renderSelect = (name, candidates) => {
    const options = [...new Map(candidates.map((other) => [other[name], other.names[other[name]] ?? other[name]]))];
    renderList(fields[name], options, ([value, text]) => new Option(text, value));
    fields[name].value = route[name];
  };
  renderSelect("source", routes);
  renderSelect("target", routes.filter((other) => other.source === route.source || (other.target === route.source && other.source === route.target)));
  renderSelect("model", routes.filter((other) => other.source === route.source && other.target === route.target));
  query(".model").hidden = fields.model.length < 2;
  renderList(query(".examples"), route.examples, (textContent) => createElement("button", { type: "button", textContent, lang: route.source }));
  query("[for=glossary]").textContent = `Terms for ${route.names[route.source]} to ${route.names[route.target]}`;
  query(".source .editor").lang = route.source;
  query(".target .editor").lang = route.target;
}

/** Fill a mirror, which lies behind its text area and holds an element for each word. Offsets are code points. */
function renderMirror(mirror, text, words) {
  const characters = [...text], nodes = [];
  let offset = 0;
  for (const { span: [start, end], replacement, ...data } of words) {
    const word = createElement("span", { textContent: replacement ?? characters.slice(start, end).join(""), ...data });
    nodes.push(characters.slice(offset, start).join(""), word);
    offset = end;
  }
  mirror.replaceChildren(...nodes, characters.slice(offset).join(""));
  return mirror.textContent;
}

function renderTexts(result, displayedResult) {
  const sentences = result?.links ?? [];
  const sourceSpans = new Map(sentences.flat().flatMap(([, sources]) => sources.map((span) => [span[0], span])));
  const sourceWords = [...sourceSpans.values()].sort((a, b) => a[0] - b[0]).map((span) => ({ span, sourceStarts: [span[0]] }));
  const targetWords = sentences.flatMap((links, sentenceIndex) =>
    sentenceIndex in state.choices
      ? { span: [links[0][0][0], links.at(-1)[0][1]], replacement: state.choices[sentenceIndex], sentenceIndex, sourceStarts: [] }
      : links.map(([span, sources]) => ({ span, sentenceIndex, sourceStarts: sources.map(([start]) => start) })),
  );
  const sourceText = state.file ? (result?.source_text ?? "") : draft.text;
  setProperties(fields.text, { value: renderMirror(sourceMirror, sourceText, sourceWords), readOnly: Boolean(state.file) });
  setProperties(fields.translation, { value: renderMirror(targetMirror, displayedResult?.text ?? "", targetWords) });
}

function renderExplanation(result) {
  const sections = result ? [...element.querySelectorAll(".sentence")] : [];
  sections.forEach((section, index) => {
    section.hidden = index !== state.sentenceIndex;
    section.querySelectorAll(".alternative").forEach((button, rank) => {
      button.ariaPressed = index in state.choices ? state.choices[index] === button.firstChild.textContent : rank === 0;
    });
  });
  query(".pager").hidden = sections.length < 2;
  query(".pager span").textContent = `Sentence ${state.sentenceIndex + 1} of ${sections.length}`;
}

function renderSettings(payload) {
  for (const name of ["strategy", "seed", "encoding", "glossary_encoding", "glossary"]) setProperties(fields[name], { value: payload[name] });
  for (const slider of sliders) slider.previousElementSibling.textContent = slider.value = payload[slider.name];
  for (const control of form.querySelectorAll(".control")) control.hidden = ![payload.strategy, ""].includes(control.dataset.strategy);
  const file = payload.glossary_file;
  fields.glossary.hidden = query("#glossary-help").hidden = Boolean(file);
  fields.glossary_encoding.hidden = !file;
  fields.glossary_upload.textContent = file ? `Remove ${file.name}` : "Use a CSV, TSV or xlsx file instead";
  query(".glossary summary").textContent = file || payload.glossary.trim() ? "Glossary (in use)" : "Glossary";
}

function render() {
  const route = getRoute(), payload = buildPayload(), result = getCurrentResult(), { file } = state;
  // While typing continues, the previous translation stays, dimmed. In any other change it goes at once.
  const previous = state.result?.payload;
  const displayedResult = result ?? (!file && !previous?.file && previous?.direction === payload.direction ? state.result : null);
  if (route) renderLanguages(route);
  renderTexts(result, displayedResult);
  renderExplanation(displayedResult);
  renderSettings(payload);
  form.classList.toggle("stale", !result);
  form.classList.toggle("document", Boolean(file));
  setProperties(query("#explanation"), { hidden: !displayedResult, inert: !result });

  const size = `${[...draft.text].length.toLocaleString("en")} / ${props.max_characters.toLocaleString("en")}`;
  query(".size").textContent = file?.name ?? size;
  query(".about").textContent = route?.about ?? "There is no translator yet.";
  setProperties(query(".hint"), { textContent: result?.links ? "Point at a word to see its source." : !result && hasInput() ? "Translating…" : "" });
  setProperties(query(".message"), { textContent: state.notice || result?.error || "" });
  setProperties(query(".download"), { hidden: !result?.url, href: result?.url ?? "", download: result?.name ?? "", textContent: `Download ${result?.name}` });
  setProperties(fields.clear, { hidden: !file && !draft.text, textContent: file ? "Close" : "Clear" });
  setProperties(fields.copy, { disabled: !result?.text, textContent: "Copy" });
  fields.restore.hidden = Boolean(file) || !draft.replaced;
  fields.encoding.hidden = !file;
  query("progress").hidden = !file || Boolean(result);
  query(".examples").hidden = Boolean(file);

  const detectedName = routes.find((other) => other.source === result?.detected_language)?.names[result.detected_language];
  query(".suggestion").hidden = !detectedName;
  query(".suggestion span").textContent = `This looks like ${detectedName}.`;
  fields.accept.textContent = `Translate from ${detectedName}`;
}

// Actions

/** Select the route from `source` that best keeps `target` and the current model. */
function selectRoute(source, target, model = getRoute().model) {
  const previous = getRoute();
  if (source === target) target = previous.source;
  const candidates = routes.filter((route) => route.source === source);
  const matches = candidates.filter((route) => route.target === target);
  draft.direction = (matches.find((route) => route.model === model) ?? matches[0] ?? candidates[0]).direction;
}

/** Replace the text, and keep what the visitor typed so that it can be restored. */
function replaceText(text) {
  const isTyped = draft.text.trim() && draft.text !== draft.inserted;
  if (isTyped) draft.replaced = { text: draft.text, direction: getRoute()?.direction };
  draft.text = draft.inserted = text;
}

function restoreText() {
  const { text, direction } = draft.replaced;
  draft.replaced = null;
  replaceText(text);
  Object.assign(draft, { direction, inserted: null });
}

function swapLanguages() {
  const { source, target } = getRoute(), result = getCurrentResult();
  if (!routes.some((route) => route.source === target && route.target === source)) return "This model translates one way only.";
  const isTranslated = result?.links && result.detected_language !== target, isUnedited = draft.text === draft.inserted;
  const translation = fields.translation.value, { direction } = getRoute();
  if (isTranslated && isUnedited && draft.replaced?.swappedTo === direction && draft.replaced.translation === draft.text) return restoreText();
  if (isTranslated) replaceText(translation);
  selectRoute(target, source);
  if (isTranslated && !isUnedited) Object.assign(draft.replaced, { swappedTo: draft.direction, translation });
}

/** Read one byte past the limit at most, which is enough for the server to refuse the file. */
async function readFile(file) {
  const bytes = new Uint8Array(await file.slice(0, props.max_file_bytes + 1).arrayBuffer());
  return { id: nextFileId++, name: file.name, content: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}

async function openDocument(file) {
  state.file = await readFile(file).catch(() => ({ id: nextFileId++, name: file.name, content: "" })); // a directory
  delete draft.settings.encoding;
  update();
}

async function copyTranslation() {
  const text = getCurrentResult().document ?? fields.translation.value;
  try {
    await navigator.clipboard.writeText(text);
    fields.copy.textContent = "Copied";
  } catch { // the clipboard API needs HTTPS or localhost
    fields.translation.select();
    if (!state.file && document.execCommand("copy")) fields.copy.textContent = "Copied";
  }
}

function showSentence(index) {
  const count = state.result.links.length;
  state.sentenceIndex = (index + count) % count;
  renderExplanation(state.result);
}

function highlightWord(word) {
  const starts = new Set(word?.sourceStarts);
  for (const mirror of [sourceMirror, targetMirror]) {
    for (const other of mirror.children) {
      const isLinked = mirror !== word?.parentNode && other.sourceStarts.some((start) => starts.has(start));
      other.classList.toggle("linked", other === word || isLinked);
    }
  }
  if (word?.parentNode === targetMirror) state.highlightedWord = word;
}

const findWordAt = ({ clientX, clientY }) => document.elementsFromPoint(clientX, clientY).find((node) => node.sourceStarts);

// Events. An action returns a notice to show, if any.

const actions = {
  swap: swapLanguages,
  restore: restoreText,
  accept: () => selectRoute(state.result.detected_language, getRoute().target),
  clear() {
    if (state.file) state.file = null;
    else replaceText("");
    fields.text.focus();
  },
  glossary_upload() {
    if (state.glossaryFiles[getPair()]) delete state.glossaryFiles[getPair()];
    else fields.glossary_file.click();
  },
  run() {
    state.result = null;
    return hasInput() ? "" : "Type something to translate.";
  },
};

function runAction(action) {
  const notice = action();
  update();
  if (notice) query(".message").textContent = state.notice = notice;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.name in actions) runAction(actions[button.name]);
  else if (button?.matches(".examples *")) runAction(() => replaceText(button.textContent));
  else if (button?.matches(".alternative")) {
    if (button.previousElementSibling.matches(".alternative")) state.choices[state.sentenceIndex] = button.firstChild.textContent;
    else delete state.choices[state.sentenceIndex];
    render();
  }
});
fields.upload.addEventListener("click", () => fields.file.click());
fields.copy.addEventListener("click", copyTranslation);
fields.previous.addEventListener("click", () => showSentence(state.sentenceIndex - 1));
fields.next.addEventListener("click", () => showSentence(state.sentenceIndex + 1));

form.addEventListener("input", async ({ target }) => {
  const { name, value } = target, route = getRoute();
  if (target.type === "file") {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again
    if (!file) return;
    if (name === "file") return openDocument(file);
    state.glossaryFiles[getPair()] = await readFile(file);
  } else if (name === "text") draft.text = value;
  else if (name === "glossary") draft.glossaries[getPair()] = value;
  else if (name === "source") selectRoute(value, route.target);
  else if (name === "target" && value === route.source) return runAction(swapLanguages);
  else if (name === "target") selectRoute(route.source, value);
  else if (name === "model") selectRoute(route.source, route.target, value);
  else draft.settings[name] = target.type === "range" ? Number(value) : value;
  update(target.matches("select, [type=radio], [type=file]") ? 0 : DEBOUNCE_MS);
});

fields.text.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runAction(actions.run);
});
fields.translation.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], words = [...targetMirror.children];
  if (!step || event.shiftKey || !words.length) return;
  const word = words.at((words.indexOf(state.highlightedWord) + step) % words.length);
  highlightWord(word);
  showSentence(word.sentenceIndex);
});
for (const textArea of [fields.text, fields.translation]) {
  textArea.addEventListener("pointermove", (event) => highlightWord(findWordAt(event)));
  textArea.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && highlightWord(null));
  textArea.addEventListener("click", (event) => {
    const word = findWordAt(event);
    highlightWord(word);
    if (word?.parentNode === targetMirror) showSentence(word.sentenceIndex);
  });
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
query(".panes").addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
query(".panes").addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  openDocument(event.dataTransfer.files[0]);
});

// The Train tab sends this to select a model. Another page may have trained one, so look again whenever shown.
window.addEventListener("seq2seq-hf:select-model", ({ detail }) => refreshRoutes(detail));
new IntersectionObserver(([entry]) => entry.isIntersecting && refreshRoutes()).observe(form);
render();
