// What the page keeps through a reload. It goes when the tab is closed.

export const AUTO = "auto";

export const kept = {
  text: "",
  key: "",
  source: AUTO, // the user's choice
  detected: "", // the language of the text, while that choice is AUTO
  targets: {}, // the user's choice for each source language
  picks: {}, // the alternatives that the user picked
  swappedIn: "", // the translation that a swap last put in the place of the text
  earlier: [], // the typed texts that swaps replaced, each with its language; the latest is last
  ...JSON.parse(sessionStorage.getItem("kept")),
};

export const keep = () => sessionStorage.setItem("kept", JSON.stringify(kept));
