// Users' text and the model's reach the page only as text nodes, never as markup.
import { WORDS } from "./words.js";

const TRADITIONAL = /[\u1820-\u18aa]/;
const PAUSE_MILLISECONDS = 500;

const byId = (id) => document.getElementById(id);
const [source, target, input, output] = ["source", "target", "input", "output"].map(byId);

let words = WORDS[navigator.language.startsWith("zh") ? "zh" : "en"];
let languages = [];
let limit = Infinity;
let message = "";
let timer;
let pending;

const language = (code) => languages.find((one) => one.code === code);

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

function nameOf(code) {
  const name = words[code.toLowerCase().split(/[_-]/)[0]] ?? code;
  const scripts = code.startsWith("mn") ? language(code).scripts.map((script) => words[script] ?? script) : [];
  return scripts.length ? `${name} (${scripts.join(", ")})` : name;
}

function fill(select, codes, wanted) {
  select.replaceChildren(...codes.map((code) => new Option(nameOf(code), code)));
  select.value = codes.includes(wanted) ? wanted : codes[0];
}

function choose(from, to) {
  fill(source, languages.filter((one) => one.targets.length).map((one) => one.code), from);
  fill(target, language(source.value).targets, to);
  byId("swap").disabled = !language(target.value).targets.includes(source.value);
  layOut();
}

// The text decides its direction. While it has no letters, its language does.
function orient(pane, text, code) {
  const isVertical = /\p{L}/u.test(text) ? TRADITIONAL.test(text) : language(code).scripts[0] === "traditional Mongolian";
  pane.classList.toggle("vertical", isVertical);
  pane.lang = isVertical ? "mn-Mong" : code.replace("_", "-");
}

function layOut() {
  orient(input, input.value, source.value);
  orient(output, output.textContent, target.value);
  const length = [...input.value].length;
  byId("count").textContent = `${length} / ${limit}`;
  byId("count").classList.toggle("over", length > limit);
  byId("message").textContent = words[message] ?? "";
}

function showWords() {
  document.documentElement.lang = words === WORDS.zh ? "zh" : "en";
  for (const one of document.querySelectorAll("[data-text]")) one.textContent = words[one.dataset.text];
  for (const one of document.querySelectorAll("[data-label]")) one.ariaLabel = words[one.dataset.label];
  input.placeholder = words.input;
}

function marked(text, terms) {
  const escaped = terms.map((term) => term.translation.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = terms.length ? text.split(new RegExp(`(${escaped.sort((a, b) => b.length - a.length).join("|")})`)) : [text];
  return parts.map((part, index) => (index % 2 ? element("mark", part) : part));
}

function termItem(term) {
  const item = document.createElement("li");
  for (const text of [term.source, "→", term.translation]) {
    item.appendChild(element("span", text)).classList.toggle("vertical", TRADITIONAL.test(text));
  }
  return item;
}

function show({ translatedText = "", terms = [] }, problem = "") {
  output.replaceChildren(...marked(translatedText, terms));
  output.ariaBusy = "false";
  byId("terms").replaceChildren(...new Map(terms.map((term) => [term.source, termItem(term)])).values());
  byId("glossary").hidden = !terms.length;
  message = problem;
  layOut();
}

async function translate() {
  clearTimeout(timer);
  pending?.abort();
  if (!input.value.trim()) return show({});
  if ([...input.value].length > limit) return show({}, "tooLong");
  const { signal } = (pending = new AbortController());
  const body = JSON.stringify({ q: input.value, source: source.value, target: target.value });
  output.ariaBusy = "true";
  try {
    const response = await fetch("translate", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
    const answer = await response.json();
    if (response.ok) show(answer, answer.warning && "wrongScript");
    else show({}, { 413: "tooLong", 429: "busy" }[response.status] ?? "failed");
  } catch {
    if (!signal.aborted) show({}, "failed");
  }
}

input.addEventListener("input", () => {
  layOut();
  clearTimeout(timer);
  timer = setTimeout(translate, PAUSE_MILLISECONDS);
});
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
  input.value = output.textContent || input.value;
  output.replaceChildren();
  choose(target.value, source.value);
  translate();
});
byId("copy").hidden = !navigator.clipboard;
byId("copy").addEventListener("click", () => navigator.clipboard.writeText(output.textContent));
byId("interface").addEventListener("click", () => {
  words = words === WORDS.en ? WORDS.zh : WORDS.en;
  showWords();
  choose(source.value, target.value);
});

showWords();
const [known, settings] = await Promise.all(["languages", "frontend/settings"].map(async (path) => (await fetch(path)).json()));
[languages, limit] = [known, settings.charLimit];
byId("summary").textContent = settings.summary;
choose();
