// Puts what the server reports by code into the language of the interface.

import { element } from "./showing.js";
import { WORDS } from "./words.js";

const MOST_WORDS_NAMED = 3;

export let words = WORDS[localStorage.getItem("interface") ?? navigator.language.slice(0, 2)] ?? WORDS.en;

export function switchInterface() {
  words = words === WORDS.en ? WORDS.zh : WORDS.en;
  localStorage.setItem("interface", words.language);
}

export function causesText(causes) {
  const listed = (own) => own.slice(0, MOST_WORDS_NAMED).join(words.comma) + (own.length > MOST_WORDS_NAMED ? "…" : "");
  const known = causes.filter((cause) => cause.code in words.causes);
  const sentences = new Set(known.map((cause) => words.causes[cause.code].replace("{}", () => listed(cause.words))));
  return [...sentences].join(words.space) || words.causes.unsure;
}

export const placeText = (place) => words.places.reduce((text, [english, own]) => text.replace(english, own), place);

// The server's own `detail` is in English, so the Chinese interface folds it away.
export function failureNodes({ kind, detail }) {
  if (!kind) return [];
  const text = words[kind] ?? words.refused;
  if (!detail || words === WORDS.en) return [[text, detail].filter(Boolean).join(" ")];
  const details = document.createElement("details");
  details.append(element("summary", words.details), detail);
  return [text, details];
}
