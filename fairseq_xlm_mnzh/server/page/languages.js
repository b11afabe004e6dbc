// Knows what the server's languages allow: which to offer, under which names, and in which scripts.

import { TRADITIONAL } from "./showing.js";

// A target with this before its code is no translation, but the same text in another script.
const CONVERSION = "convert:";
const SCRIPTS = { "mn-Mong": TRADITIONAL, "mn-Cyrl": "Cyrillic" };
const CONVERSIONS = { mn: ["mn-Mong", "mn-Cyrl", "menksoft"], zh: ["zh-Hant", "zh-Hans"] };

const primary = (code) => code.toLowerCase().split(/[_-]/)[0];

export const conversionOf = (target) => (target.startsWith(CONVERSION) ? target.slice(CONVERSION.length) : "");

export class Languages {
  constructor(known = []) {
    this.known = known;
    this.sources = known.filter((one) => one.targets.length).map((one) => one.code);
  }

  // Returns the model's language that a code names, in its own script or in another.
  find(code) {
    const named = (one) => one.conversions.some((other) => other.code === code);
    return this.known.find((one) => one.code === code) ?? this.known.find(named);
  }

  targets(source) {
    const ways = (code) => [code, ...this.find(code).conversions.map((other) => other.code)];
    return [...new Set(this.find(source).targets.flatMap(ways))];
  }

  conversions(source) {
    return (CONVERSIONS[primary(source)] ?? []).map((code) => CONVERSION + code);
  }

  scripts(target) {
    const code = conversionOf(target) || target;
    return this.known.find((one) => one.code === code)?.scripts ?? [SCRIPTS[code]].filter(Boolean);
  }

  writesTraditional(target) {
    return this.scripts(target)[0] === TRADITIONAL;
  }

  traditionalTarget() {
    return this.sources.flatMap((code) => this.targets(code)).find((code) => this.writesTraditional(code));
  }

  // The only Mongolian source reads either script, so its name has none.
  name(code, words, isSource = false) {
    if (conversionOf(code)) return words[conversionOf(code)];
    const name = words[primary(code)] ?? code;
    if (primary(code) !== "mn") return this.find(code).code === code ? name : `${name} (${words[code]})`;
    if (isSource && this.sources.filter((other) => primary(other) === "mn").length === 1) return name;
    return `${name} (${this.scripts(code).map((script) => words[script] ?? script).join(", ")})`;
  }
}
