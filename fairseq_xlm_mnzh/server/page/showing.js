// Builds what the page shows of a text. Users' text and the model's reach it only as text nodes, never as markup.

export const TRADITIONAL = "traditional Mongolian";
const TRADITIONAL_LETTER = /[\u1820-\u18aa\ue264-\ue34f]/g; // with Menksoft's letters
const ADDRESS = /(?::\/\/|www\.)\S*/g;

export const byId = (id) => document.getElementById(id);

export function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text }, className && { className });
}

// Tells whether most of a text is in traditional script, or returns undefined if it has no letters.
export function isTraditional(text) {
  const prose = text.replace(ADDRESS, "");
  const [own, cyrillic, han] = [TRADITIONAL_LETTER, /\p{Script=Cyrillic}/gu, /\p{Script=Han}/gu].map(
    (letter) => prose.match(letter)?.length ?? 0,
  );
  if (!own && !/\p{L}/u.test(prose)) return undefined;
  return own > 0 && own >= Math.max(cyrillic, 3 * han); // a Chinese character says about as much as three letters
}

export function oriented(made) {
  made.classList.toggle("vertical", Boolean(isTraditional(made.textContent)));
  return made;
}

export const excerpt = (text) => oriented(element("span", text, "excerpt"));

// A phone hides its scroll bars, so the button after a pane shows that there are further columns.
export function showFurther(pane) {
  pane.nextElementSibling.hidden = pane.scrollWidth - pane.clientWidth - pane.scrollLeft < 8;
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
