import { Languages, conversionOf } from "./languages.js";
import { Failure, ask, askForJson } from "./server.js";
import { TRADITIONAL, byId, element, mainScript, marked, oriented, termItems } from "./showing.js";
import { WORDS } from "./words.js";

const PAUSE_MILLISECONDS = 500;
const SLOW_MILLISECONDS = 8000;
const RETRY_MILLISECONDS = 3000;
const ALTERNATIVES = 3;

const [source, target, input, output, key] = ["source", "target", "input", "output", "key"].map(byId);

let words = WORDS[localStorage.interface ?? (navigator.language.startsWith("zh") ? "zh" : "en")] ?? WORDS.en;
let languages = new Languages();
let limit = Infinity;
let message = {}; // its `kind`, and any `detail`
let shown = { parts: [], terms: [] }; // the answer in the output pane, with the `text` that it translates
let swappedAway = "";
let timer;
let pending;

function say(kind, detail) {
  message = { kind, detail };
  byId("message").textContent = [words[kind], detail].filter(Boolean).join(" ");
}

const options = (codes, isSource) => codes.map((code) => new Option(languages.name(code, words, isSource), code));

function choose(from, to) {
  if (!languages.sources.length) return;
  source.replaceChildren(...options(languages.sources, true));
  source.value = languages.sources.includes(from) ? from : languages.sources[0];
  const [targets, conversions] = [languages.targets(source.value), languages.conversions(source.value)];
  const group = Object.assign(document.createElement("optgroup"), { label: words.onlyConvert });
  group.append(...options(conversions));
  target.replaceChildren(...options(targets), ...(conversions.length ? [group] : []));
  target.value = [...targets, ...conversions].includes(to) ? to : targets[0];
  byId("swap").disabled = !languages.find(target.value)?.targets.includes(source.value);
  byId("columns").hidden = !languages.traditionalTarget();
  layOut();
}

function followScript() {
  const script = mainScript(input.value);
  const fitting = script && script !== "Latin" && languages.sourceFor(script, source.value);
  if (!fitting || fitting === source.value) return;
  choose(fitting, languages.find(target.value)?.code === fitting ? source.value : target.value);
}

// The text decides its direction. While it has no letters, its language does.
function orient(pane, text, code) {
  const script = mainScript(text);
  const isVertical = script ? script === TRADITIONAL : languages.writesTraditional(code);
  pane.classList.toggle("vertical", isVertical);
  pane.lang = isVertical ? "mn-Mong" : (conversionOf(code) || code).replace("_", "-").replace("menksoft", "mn-Mong");
}

function layOut() {
  orient(input, input.value, source.value);
  orient(output, output.textContent, target.value);
  const length = [...input.value].length;
  byId("count").textContent = limit === Infinity ? "" : `${length} / ${limit}`;
  byId("count").classList.toggle("over", length > limit);
  byId("copy").disabled = !output.textContent;
  byId("restore").hidden = !swappedAway;
  Object.assign(sessionStorage, { text: input.value, key: key.value });
  if (languages.sources.length) Object.assign(sessionStorage, { source: source.value, target: target.value });
}

function showWords() {
  document.documentElement.lang = words === WORDS.zh ? "zh" : "en";
  for (const one of document.querySelectorAll("[data-text]")) one.textContent = words[one.dataset.text];
  for (const one of document.querySelectorAll("[data-label]")) one.ariaLabel = words[one.dataset.label];
  input.placeholder = words.input;
  say(message.kind, message.detail);
}

function partElement(part) {
  const content = marked(part.text, shown.terms);
  if (!part.warning && !part.alternatives.length) return content;
  const made = document.createElement("span");
  made.append(...content);
  Object.assign(made, { className: part.warning ? "part doubtful" : "part", tabIndex: 0, role: "button" });
  made.addEventListener("click", () => offer(part));
  made.addEventListener("keydown", (event) => event.key === "Enter" && offer(part));
  return [made];
}

function offer(part) {
  const choices = part.alternatives.map((text, index) => {
    const button = oriented(element("button", text));
    button.addEventListener("click", () => {
      [part.text, part.alternatives[index]] = [text, part.text];
      show(shown);
      offer(part);
    });
    const item = document.createElement("li");
    item.append(button);
    return item;
  });
  byId("alternatives").replaceChildren(...choices);
  byId("reason").textContent = part.warning && (words === WORDS.en ? part.warning : words.doubtfulSentence);
  byId("sentence").hidden = false;
  byId("sentence").scrollIntoView({ block: "nearest" });
}

function show(answer) {
  shown = { parts: [], terms: [], ...answer };
  output.replaceChildren(...shown.parts.flatMap(partElement));
  output.ariaBusy = "false";
  byId("terms").replaceChildren(...termItems(shown.terms));
  byId("glossary").hidden = !shown.terms.length;
  byId("sentence").hidden = true;
  byId("converted").hidden = !shown.converted?.length;
  layOut();
}

async function loadSettings() {
  const [known, settings] = await Promise.all(["languages", "frontend/settings"].map((path) => askForJson(path)));
  const isChanged = JSON.stringify(known) !== JSON.stringify(languages.known);
  [languages, limit] = [new Languages(known), settings.charLimit];
  byId("summary").textContent = settings.summary;
  byId("access").hidden = !settings.keyRequired;
  byId("file").accept = settings.supportedFilesFormat.join(",");
  if (isChanged) choose(sessionStorage.source, sessionStorage.target);
  return isChanged;
}

function fail(error) {
  if (error instanceof Failure) say(error.kind, error.detail);
  else if (error.name !== "AbortError") throw error;
}

async function answerTo(text, signal) {
  // The font joins a suffix to its stem only after this connector.
  const fields = { q: text, api_key: key.value, suffixes: "nnbsp" };
  const post = (path, own) => {
    const body = JSON.stringify({ ...fields, ...own });
    return askForJson(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
  };
  if (!conversionOf(target.value)) {
    return post("translate", { source: source.value, target: target.value, parts: true, alternatives: ALTERNATIVES });
  }
  const { convertedText } = await post("convert", { target: conversionOf(target.value) });
  return { parts: [{ text: convertedText, alternatives: [] }], converted: ["target"] };
}

async function translate() {
  clearTimeout(timer);
  pending?.abort();
  say();
  if (!input.value.trim()) return show({});
  const { signal } = (pending = new AbortController());
  const slow = setTimeout(() => signal.aborted || say("slow"), SLOW_MILLISECONDS);
  output.ariaBusy = "true";
  try {
    await loadSettings(); // the server may have been started again with another model
    followScript();
    if ([...input.value].length > limit) throw new Failure("tooLong");
    const text = input.value;
    const answer = await answerTo(text, signal);
    show({ ...answer, text });
    if (answer.warning) say(/ is in .* script/.test(answer.warning) ? "wrongScript" : "doubtful");
    else say();
  } catch (error) {
    if (signal.aborted) return;
    show({});
    fail(error);
  } finally {
    clearTimeout(slow);
  }
}

async function translateFile(file) {
  if (!file) return;
  const [progress, link] = [byId("progress"), byId("download")];
  const body = new FormData();
  const fields = { file, source: "auto", target: "auto", api_key: key.value };
  // With one possible target for each language, the file's own script is a surer guide than the lists above.
  const isChosen = languages.known.some((one) => one.targets.length > 1) || languages.find(target.value)?.code !== target.value;
  if (isChosen && !conversionOf(target.value)) fields.target = target.value;
  if (byId("vertical").checked) Object.assign(fields, { vertical: "true", target: languages.traditionalTarget() });
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  say();
  link.hidden = true;
  byId("doubts").replaceChildren();
  progress.textContent = `${words.working} ${file.name}`;
  try {
    const answer = await askForJson("translate_file", { method: "POST", body });
    const path = answer.translatedFileUrl.slice(answer.translatedFileUrl.lastIndexOf("download_file/"));
    const response = await ask(`${path}?${new URLSearchParams({ api_key: key.value })}`);
    URL.revokeObjectURL(link.href);
    Object.assign(link, { href: URL.createObjectURL(await response.blob()), download: answer.name, hidden: false });
    link.textContent = `${words.download} ${answer.name}`;
    progress.textContent = words.translated(answer.passages, answer.doubtful);
    const doubts = answer.doubts.map((doubt) => (words === WORDS.en ? `${doubt.place}: ${doubt.warning}` : doubt.place));
    byId("doubts").replaceChildren(...doubts.map((text) => element("li", text)));
  } catch (error) {
    progress.textContent = "";
    fail(error);
  }
}

function typed(event) {
  layOut();
  clearTimeout(timer);
  if (event.isComposing) return; // an input method's unfinished letters are no text yet
  followScript();
  timer = setTimeout(translate, PAUSE_MILLISECONDS);
}

function replaceInput(text) {
  [swappedAway, input.value] = [input.value, text];
  show({});
  followScript();
  translate();
}

async function copy() {
  try {
    await navigator.clipboard.writeText(output.textContent);
    byId("copy").textContent = words.copied;
    setTimeout(showWords, 1500);
  } catch {
    getSelection().selectAllChildren(output); // a page that is not served securely has no clipboard
    say("copyByHand");
  }
}

async function start() {
  try {
    await loadSettings();
    say();
    if (input.value) translate();
  } catch (error) {
    fail(error);
    setTimeout(start, RETRY_MILLISECONDS);
  }
}

input.addEventListener("input", typed);
input.addEventListener("compositionend", typed);
key.addEventListener("change", translate);
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  translate();
});
for (const select of [source, target]) {
  select.addEventListener("change", () => {
    choose(source.value, target.value);
    translate();
  });
}
byId("swap").addEventListener("click", () => {
  // Only the answer to the present text may take its place.
  if (input.value.trim() && (shown.text !== input.value || !output.textContent)) return say("notYet");
  const translation = output.textContent;
  choose(languages.find(target.value).code, source.value);
  if (translation) replaceInput(translation);
});
byId("restore").addEventListener("click", () => replaceInput(swappedAway));
byId("copy").addEventListener("click", copy);
byId("interface").addEventListener("click", () => {
  localStorage.interface = words === WORDS.en ? "zh" : "en";
  words = WORDS[localStorage.interface];
  showWords();
  choose(source.value, target.value);
});
for (const pane of [input, output]) {
  const scrollSideways = (event) => {
    if (!pane.classList.contains("vertical") || pane.scrollWidth <= pane.clientWidth || event.ctrlKey) return;
    event.preventDefault();
    pane.scrollLeft += event.deltaX + event.deltaY;
  };
  pane.addEventListener("wheel", scrollSideways, { passive: false });
}
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", (event) => {
  translateFile(event.target.files[0]);
  event.target.value = "";
});
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byId("documents").scrollIntoView({ block: "nearest" });
  translateFile(event.dataTransfer.files[0]);
});

input.value ||= sessionStorage.text ?? "";
key.value = sessionStorage.key ?? "";
showWords();
start();
