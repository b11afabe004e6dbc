// Sends the user's files to the server one after another, and shows what became of each.

import { Failure, ask, askForJson } from "./server.js";
import { byId, element, excerpt } from "./showing.js";
import { causesText, failureNodes, placeText, words } from "./wording.js";

const entries = []; // each has its `file`, its `state`, and then an `answer` with an `address`, or a `failure`
let queue = Promise.resolve();

// `request` returns the route and the fields for a file, by the page's present choices.
export function addFiles(files, request) {
  for (const file of files) {
    entries.unshift({ file, request, item: document.createElement("li") });
    enqueue(entries[0]);
  }
  byId("files").replaceChildren(...entries.map((entry) => entry.item));
}

export const showFiles = () => entries.forEach(show);

function enqueue(entry) {
  const asked = entry.request(entry.file); // now, since the choices may change while it waits
  asked.catch(() => {}); // it is reported in its turn
  update(entry, { state: "waiting" });
  queue = queue.then(() => send(entry, asked));
}

async function send(entry, asked) {
  update(entry, { state: "working" });
  try {
    const [route, fields] = await asked;
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...fields, file: entry.file })) body.append(name, value);
    const answer = await askForJson(route, { method: "POST", body });
    const response = await ask(answer.translatedFileUrl.slice(answer.translatedFileUrl.lastIndexOf("download_file/")));
    update(entry, { state: "done", answer, address: URL.createObjectURL(await response.blob()) });
  } catch (error) {
    update(entry, { state: "failed", failure: error instanceof Failure ? error : new Failure("failed") });
  }
}

const update = (entry, changes) => show(Object.assign(entry, changes));

function show(entry) {
  const { file, state, answer, item } = entry;
  if (state === "done") {
    const link = Object.assign(element("a", `${words.download} ${answer.name}`), { href: entry.address, download: answer.name });
    const doubts = answer.doubts.map((doubt) => passage(doubt, causesText(doubt.causes)));
    const skipped = answer.skipped.map((one) => passage(one, words.leftBecause(one)));
    item.replaceChildren(
      link,
      element("p", words.passages(answer.passages)),
      ...listed(words.leftAlone, skipped, answer.leftAlone),
      ...listed(words.doubts, doubts, answer.doubtful),
    );
  } else if (state === "failed") {
    const { kind, detail } = entry.failure;
    const again = element("button", words.again);
    again.addEventListener("click", () => enqueue(entry));
    const reason = element("div", "", "fault");
    reason.append(...failureNodes({ kind: { unreachable: "notSent", tooLong: "too_large" }[kind] ?? kind, detail }));
    item.replaceChildren(element("strong", file.name), reason, ...(["format", "too_large", "tooLong"].includes(kind) ? [] : [again]));
  } else {
    item.replaceChildren(element("strong", file.name), element("p", words[state]));
  }
}

function passage({ place, text }, reason) {
  const item = document.createElement("li");
  item.append(element("b", placeText(place)), " ", excerpt(text), " ", reason);
  return item;
}

function listed(title, items, count) {
  if (!count) return [];
  const [details, list] = [document.createElement("details"), document.createElement("ul")];
  list.append(...items, ...(count > items.length ? [element("li", words.andMore(count - items.length))] : []));
  details.append(element("summary", title(count)), list);
  details.open = count <= 10;
  return [details];
}
