"use strict";

function sortTable(table, heading, direction) {
  const isNumber = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = direction ? direction === "descending" : before ? before === "ascending" : isNumber;
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const text = (row) => row.cells[heading.cellIndex].textContent;
  const value = (row) => parseFloat(row.cells[heading.cellIndex].dataset.value ?? text(row));
  const rows = [...table.tBodies[0].rows];
  const filled = rows.filter((row) => text(row) !== "");
  filled.sort((a, b) => {
    const order = isNumber
      ? value(a) - value(b)
      : text(a).localeCompare(text(b), undefined, { numeric: true });
    return descending ? -order : order;
  });
  table.tBodies[0].append(...filled, ...rows.filter((row) => text(row) === ""));
}

function unsortTable(table) {
  for (const heading of table.tHead.rows[0].cells) heading.removeAttribute("aria-sort");
  table.tBodies[0].append(...table.unsorted);
}

for (const table of document.querySelectorAll("table.sortable")) {
  table.unsorted = [...table.tBodies[0].rows];
  for (const heading of table.tHead.rows[0].cells) {
    heading.querySelector("button").addEventListener("click", () => sortTable(table, heading));
  }
}
