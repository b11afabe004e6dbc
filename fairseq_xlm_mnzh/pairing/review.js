const PAGE_ROWS = 200; // a browser is slow with many more

const byId = (id) => document.getElementById(id);
const { header, rows } = JSON.parse(byId("pairs").textContent);
let page = 0;
let isSaved = true;

// The rule for a cell is that of table_lines, in writing.py.
const asCell = (text) => text.replace(/[\t\r\n]+/g, " ").trim().replace(/^(?=[-=+@＝＋－＠"])/, " ");
const isPair = (row) => row.score !== null;
const isNear = (index, other) => rows[other]?.is_doubtful && rows[other].document === rows[index].document;

function rowElement(index, earlier) {
  const row = rows[index];
  const made = byId("row").content.firstElementChild.cloneNode(true);
  made.classList.add(!isPair(row) ? "unpaired" : row.is_doubtful ? "doubtful" : "likely");
  made.classList.toggle("after-gap", earlier !== index - 1 || rows[earlier].document !== row.document);
  made.querySelector("div").classList.toggle("vertical", row.is_vertical);
  made.querySelectorAll("small").forEach((place, side) => (place.textContent = row.places[side]));
  made.querySelectorAll("div").forEach((cell, side) => {
    cell.textContent = row.texts[side];
    if (isPair(row)) cell.contentEditable = "plaintext-only";
    cell.addEventListener("input", () => ([row.texts[side], isSaved] = [cell.textContent, false]));
  });
  const box = made.querySelector("input");
  box.checked = !row.isRejected;
  box.addEventListener("change", () => ([row.isRejected, isSaved] = [!box.checked, false]));
  if (isPair(row)) box.after(` ${row.score.toFixed(2)}`);
  else box.remove();
  return made;
}

function show(wanted) {
  const isListed = (index) => !byId("doubtful").checked || [-1, 0, 1].some((step) => isNear(index, index + step));
  const listed = [...rows.keys()].filter(isListed);
  const pages = Math.max(1, Math.ceil(listed.length / PAGE_ROWS));
  page = Math.min(Math.max(wanted, 0), pages - 1);
  const own = listed.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  document.querySelector("tbody").replaceChildren(...own.map((index, place) => rowElement(index, own[place - 1])));
  Object.assign(byId("page"), { value: page + 1, max: pages });
  byId("pages").textContent = pages;
  byId("paging").hidden = pages === 1;
  [byId("previous").disabled, byId("next").disabled] = [page === 0, page === pages - 1];
  scrollTo(0, 0);
}

byId("save").addEventListener("click", () => {
  const pairs = rows.filter(isPair);
  const kept = pairs.filter((row) => !row.isRejected && row.texts.every(asCell));
  const lines = [header, ...kept.map((row) => [...row.texts.map(asCell), row.other_cells].join("\t"))];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([lines.join("\n"), "\n"], { type: "text/tab-separated-values" }));
  link.download = `reviewed-${byId("save").dataset.name}`;
  link.click();
  byId("status").value = `${kept.length} of ${pairs.length} pairs are saved.`;
  isSaved = true;
});
byId("doubtful").addEventListener("change", () => show(0));
byId("previous").addEventListener("click", () => show(page - 1));
byId("next").addEventListener("click", () => show(page + 1));
byId("page").addEventListener("change", () => show(Math.round(byId("page").value) - 1));
window.addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
show(0);
