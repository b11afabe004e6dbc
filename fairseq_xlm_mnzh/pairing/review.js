const lines = JSON.parse(document.getElementById("lines").textContent);
const button = document.getElementById("save");
let isSaved = true;

// The rule for a cell is that of table_lines, in writing.py.
const asCell = (element) => element.textContent.replace(/[\t\r\n]+/g, " ").trim().replace(/^(?=[-=+@＝＋－＠"])/, " ");

function reviewedLines() {
  const reviewed = [...lines];
  for (const row of document.querySelectorAll("tr[data-line]")) {
    const cells = [...row.querySelectorAll("div")].map(asCell);
    const isKept = row.querySelector("input").checked && cells.every(Boolean);
    reviewed[row.dataset.line] = isKept ? [...cells, ...lines[row.dataset.line].split("\t").slice(2)].join("\t") : "";
  }
  return reviewed.filter(Boolean);
}

button.addEventListener("click", () => {
  const reviewed = reviewedLines();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([reviewed.join("\n"), "\n"], { type: "text/tab-separated-values" }));
  link.download = `reviewed-${button.dataset.name}`;
  link.click();
  document.getElementById("status").value = `${reviewed.length - 1} of ${lines.length - 1} pairs are saved.`;
  isSaved = true;
});
document.addEventListener("input", () => (isSaved = false));
window.addEventListener("beforeunload", (event) => isSaved || event.preventDefault());
