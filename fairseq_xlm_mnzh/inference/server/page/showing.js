// Builds what the page shows of a text. Users' text and the model's reach it only as text nodes, never as markup.

export const TRADITIONAL = "traditional Mongolian";
// A Chinese character says about as much as three letters.
const SCRIPTS = [
  [TRADITIONAL, /[\u1820-\u18aa\ue264-\ue34f]/g, 1], // with Menksoft's letters
  ["Cyrillic", /\p{Script=Cyrillic}/gu, 1],
  ["Han", /\p{Script=Han}/gu, 3],
];

export const byId = (id) => document.getElementById(id);

export function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

// Returns the script that most of a text is in. Latin letters turn up in every language, so they count last.
export function mainScript(text) {
  const sizes = SCRIPTS.map(([script, letters, weight]) => [script, weight * (text.match(letters)?.length ?? 0)]);
  const [script, size] = sizes.reduce((most, one) => (one[1] > most[1] ? one : most));
  if (size) return script;
  return /\p{L}/u.test(text) ? "Latin" : undefined;
}

export function oriented(made) {
  made.classList.toggle("vertical", mainScript(made.textContent) === TRADITIONAL);
  return made;
}

export function marked(text, terms) {
  const escaped = terms.map((term) => term.translation.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = terms.length ? text.split(new RegExp(`(${escaped.sort((a, b) => b.length - a.length).join("|")})`)) : [text];
  return parts.map((part, index) => (index % 2 ? element("mark", part) : part));
}

export function termItems(terms) {
  const distinct = new Map(terms.map((term) => [`${term.source}\n${term.translation}`, term]));
  return [...distinct.values()].map((term) => {
    const item = document.createElement("li");
    item.append(...[term.source, "→", term.translation].map((text) => oriented(element("span", text))));
    return item;
  });
}
