import { addFiles, showFiles } from "./documents.js";
import { AUTO, keep, kept } from "./kept.js";
import { Languages, conversionOf } from "./languages.js";
import { Failure, askForJson } from "./server.js";
import { byId, element, isTraditional, marked, oriented, showFurther, termItems } from "./showing.js";
import { causesText, failureNodes, switchInterface, words } from "./wording.js";

const PAUSE_MILLISECONDS = 500;
const SLOW_MILLISECONDS = 8000;
const RETRY_MILLISECONDS = 3000;
const ALTERNATIVES = 3;

const [source, target, input, output, key] = ["source", "target", "input", "output", "key"].map(byId);

let languages = new Languages();
let settings = {};
let message = {}; // its `kind`, and any `detail`
let shown = { parts: [], terms: [] }; // the answer in the output pane, with the `question` that it answers
let offered; // the part whose alternatives are shown
let timer;
let pending;

const from = () => [kept.source, kept.detected].find((code) => languages.sources.includes(code)) ?? languages.sources[0];
const question = () => JSON.stringify([input.value, from(), target.value]);

function say(kind, detail) {
  message = { kind, detail };
  byId("message").replaceChildren(...failureNodes(message));
}

// Replacing the options would disturb a list that the user has open.
function setOptions(select, options) {
  if (select.innerHTML !== options.map((option) => option.outerHTML).join("")) select.replaceChildren(...options);
}

function showChoices() {
  if (!languages.sources.length) return;
  const options = (codes, isSource) => codes.map((code) => new Option(languages.name(code, words, isSource), code));
  const isAuto = !languages.sources.includes(kept.source);
  const auto = isAuto && input.value.trim() ? words.detected(languages.name(from(), words, true)) : words.detect;
  setOptions(source, [new Option(auto, AUTO), ...options(languages.sources, true)]);
  source.value = isAuto ? AUTO : kept.source;
  const [targets, conversions] = [languages.targets(from()), languages.conversions(from())];
  const group = Object.assign(document.createElement("optgroup"), { label: words.onlyConvert });
  group.append(...options(conversions));
  setOptions(target, [...options(targets), ...(conversions.length ? [group] : [])]);
  target.value = [...targets, ...conversions].includes(kept.targets[from()]) ? kept.targets[from()] : targets[0];
  byId("swap").disabled = !languages.find(target.value)?.targets.includes(from());
  byId("columns").hidden = !languages.traditionalTarget();
  layOut();
}

// The text decides its direction. While it has no letters, its language does.
function orient(pane, text, code = "") {
  const isVertical = isTraditional(text) ?? languages.writesTraditional(code);
  pane.classList.toggle("vertical", isVertical);
  pane.lang = isVertical ? "mn-Mong" : (conversionOf(code) || code).replace("_", "-").replace("menksoft", "mn-Mong");
  showFurther(pane);
}

function layOut() {
  orient(input, input.value, from());
  orient(output, output.textContent, target.value);
  const length = [...input.value].length;
  byId("count").textContent = settings.charLimit ? `${length} / ${settings.charLimit}` : "";
  byId("count").classList.toggle("over", length > settings.charLimit);
  byId("copy").disabled = !input.value.trim();
  byId("restore").hidden = !kept.earlier.length;
  Object.assign(kept, { text: input.value, key: key.value.trim() });
  keep();
}

function showWords() {
  document.documentElement.lang = words.language;
  for (const one of document.querySelectorAll("[data-text]")) one.textContent = words[one.dataset.text];
  for (const one of document.querySelectorAll("[data-label]")) one.ariaLabel = words[one.dataset.label];
  input.placeholder = words.input;
  byId("summary").textContent = words.models[settings.packagedModel] ?? settings.summary ?? "";
}

function partElement(part) {
  const content = marked(part.text, shown.terms);
  if (!part.warning && !part.alternatives.length) return content;
  const made = element("span", "", part.warning ? "part doubtful" : "part");
  made.append(...content);
  Object.assign(made, { tabIndex: 0, role: "button" });
  made.addEventListener("click", () => offer(part));
  made.addEventListener("keydown", (event) => event.key === "Enter" && offer(part));
  return [made];
}

function pick(part, text) {
  const others = part.alternatives.map((other) => (other === text ? part.text : other));
  Object.assign(part, { text, alternatives: others });
  kept.picks[part.id] = text;
}

// A sentence is known again by the model's own translation of it, and by how often that came before.
function withPicks(parts) {
  const counts = new Map();
  for (const part of parts) {
    counts.set(part.text, (counts.get(part.text) ?? 0) + 1);
    part.id = `${counts.get(part.text)} ${part.text}`;
    if (part.alternatives.includes(kept.picks[part.id])) pick(part, kept.picks[part.id]);
  }
  return parts;
}

function offer(part) {
  offered = part;
  const choices = part.alternatives.map((text) => {
    const button = oriented(element("button", text));
    button.addEventListener("click", () => {
      pick(part, text);
      show(shown);
      offer(part);
    });
    const item = document.createElement("li");
    item.append(button);
    return item;
  });
  byId("alternatives").replaceChildren(...choices);
  byId("others").hidden = !choices.length;
  byId("reason").textContent = part.warning ? causesText(part.causes) : "";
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
  byId("doubtful").hidden = !shown.parts.some((part) => part.warning);
  byId("converted").hidden = !shown.converted?.length;
  layOut();
}

// This comes before every request, since the server may have been started again with another model.
async function loadSettings() {
  const [known, latest] = await Promise.all(["languages", "frontend/settings"].map((path) => askForJson(path)));
  const isChanged = JSON.stringify([known, latest]) !== JSON.stringify([languages.known, settings]);
  if (!isChanged) return;
  [languages, settings] = [new Languages(known), latest];
  byId("access").hidden = !settings.keyRequired;
  byId("file").accept = settings.supportedFilesFormat.join(",");
  showWords();
  showChoices();
}

async function answerTo(text, signal) {
  const post = (path, fields) => {
    // The font joins a suffix to its stem only after this connector.
    const body = JSON.stringify({ q: text, api_key: kept.key, suffixes: "nnbsp", ...fields });
    return askForJson(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
  };
  if (source.value === AUTO) {
    const [{ language, confidence }] = await post("detect"); // the server knows what is an address or code
    if (confidence && languages.sources.includes(language)) kept.detected = language;
    showChoices();
  }
  if (!conversionOf(target.value)) {
    return post("translate", { source: from(), target: target.value, parts: true, alternatives: ALTERNATIVES });
  }
  const { convertedText } = await post("convert", { target: conversionOf(target.value) });
  return { parts: [{ text: convertedText, alternatives: [] }], converted: ["target"] };
}

function stop() {
  clearTimeout(timer);
  pending?.abort();
}

async function translate() {
  stop();
  const [text, { signal }] = [input.value, (pending = new AbortController())];
  const slow = setTimeout(() => signal.aborted || say("slow"), SLOW_MILLISECONDS);
  output.ariaBusy = "true";
  try {
    await loadSettings();
    if ([...text].length > settings.charLimit) throw new Failure("tooLong");
    const answer = text.trim() ? await answerTo(text, signal) : { parts: [] };
    if (signal.aborted) return;
    show({ ...answer, parts: withPicks(answer.parts), question: question() });
    say();
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Failure)) throw error;
    show({});
    say(error.kind, error.detail);
    if (["unreachable", "busy"].includes(error.kind)) timer = setTimeout(translate, RETRY_MILLISECONDS);
  } finally {
    clearTimeout(slow);
  }
}

// Waits for the answer to the present text, and tells whether it came.
async function isAnswered() {
  if (shown.question !== question()) await translate();
  return shown.question === question();
}

async function fileRequest(file) {
  if (file.size > settings.fileLimit) throw new Failure("too_large");
  const [vertical, conversion] = [byId("vertical").checked, conversionOf(target.value)];
  const fields = { api_key: kept.key, vertical };
  if (conversion && vertical && !languages.writesTraditional(conversion)) throw new Failure("notTraditional");
  if (conversion) return ["convert_file", { ...fields, target: conversion }];
  if (vertical) return ["translate_file", { ...fields, target: languages.traditionalTarget() }];
  if (source.value !== AUTO) return ["translate_file", { ...fields, source: source.value, target: target.value }];
  // With one possible target for each language, the file's own script is a surer guide than the text box.
  const isChosen = languages.known.some((one) => one.targets.length > 1) || languages.find(target.value)?.code !== target.value;
  return ["translate_file", { ...fields, target: isChosen ? target.value : AUTO }];
}

function typed(event) {
  stop();
  if (!input.value.trim()) kept.picks = {};
  showChoices();
  layOut();
  if (!event.isComposing) timer = setTimeout(translate, PAUSE_MILLISECONDS); // unfinished letters are no text yet
}

function replaceInput(text, language) {
  input.value = text;
  kept[source.value === AUTO ? "detected" : "source"] = language;
  show({});
  showChoices();
  translate();
}

// Returns the present text as something to bring back, unless the user typed none of it.
const typedText = () => (input.value.trim() && input.value !== kept.swappedIn ? [{ text: input.value, language: from() }] : []);

async function swap() {
  if (!(await isAnswered()) || byId("swap").disabled) return;
  const [earlier, language] = [from(), languages.find(target.value).code];
  if (languages.find(kept.targets[language])?.code !== earlier) kept.targets[language] = earlier;
  kept.earlier.push(...typedText());
  kept.swappedIn = output.textContent;
  replaceInput(kept.swappedIn, language);
}

function restore() {
  const { text, language } = kept.earlier.pop();
  kept.earlier.unshift(...typedText());
  kept.swappedIn = "";
  replaceInput(text, language);
}

async function copy() {
  if (!(await isAnswered())) return;
  try {
    await navigator.clipboard.writeText(output.textContent);
    byId("copy").textContent = words.copied;
    setTimeout(showWords, 1500);
  } catch {
    getSelection().selectAllChildren(output); // a page that is not served securely has no clipboard
    say("copyByHand");
  }
}

input.addEventListener("input", typed);
input.addEventListener("compositionend", typed);
key.addEventListener("input", typed);
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  translate();
});
for (const select of [source, target]) {
  select.addEventListener("change", () => {
    if (select === source) kept.source = source.value;
    else kept.targets[from()] = target.value;
    showChoices();
    translate();
  });
}
byId("swap").addEventListener("click", swap);
byId("restore").addEventListener("click", restore);
byId("copy").addEventListener("click", copy);
byId("interface").addEventListener("click", () => {
  switchInterface();
  showWords();
  showChoices();
  showFiles();
  say(message.kind, message.detail);
  if (!byId("sentence").hidden) offer(offered);
});
for (const pane of [input, output]) {
  const scrollSideways = (event) => {
    if (!pane.classList.contains("vertical") || pane.scrollWidth <= pane.clientWidth || event.ctrlKey) return;
    event.preventDefault();
    pane.scrollLeft += event.deltaX + event.deltaY;
  };
  pane.addEventListener("wheel", scrollSideways, { passive: false });
  pane.addEventListener("scroll", () => showFurther(pane));
  pane.nextElementSibling.addEventListener("click", () => pane.scrollBy({ left: 0.8 * pane.clientWidth }));
  window.addEventListener("resize", () => showFurther(pane));
  document.fonts.addEventListener("loadingdone", () => showFurther(pane));
}
byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", (event) => {
  addFiles([...event.target.files], fileRequest);
  event.target.value = "";
});
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  addFiles([...event.dataTransfer.files], fileRequest);
  byId("documents").scrollIntoView({ block: "nearest" });
});

input.value ||= kept.text;
key.value ||= kept.key;
showWords();
layOut();
translate();
