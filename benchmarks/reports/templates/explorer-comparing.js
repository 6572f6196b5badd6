"use strict";
// The leaderboard's reference, and the confusion matrix.
function compare() {
  if (!byId("reference")) return;
  const [table, reference] = [byId("leaderboard"), Number(byId("reference").value)];
  const heading = table.tHead.rows[0].lastElementChild;
  for (const name of heading.children) name.textContent = `vs ${data.policies[reference]}`;
  data.differences[reference].forEach(([text, value], row) => {
    const cell = table.unsorted[row].lastElementChild;
    cell.textContent = row === reference ? "0 (reference)" : text;
    cell.dataset.value = value;
  });
  if (heading.ariaSort) sortTable(table, heading, heading.ariaSort);
}

function drawConfusion() {
  const cells = data.confusions[byId("confused").value]; // [label, answer, count], commonest first
  const mistaken = cells.flatMap(([label, answer]) => (label === answer ? [] : [label, answer]));
  const shown = [...new Set([...mistaken, ...data.classes.keys()])].slice(0, data.mostClasses).sort((a, b) => a - b);
  const counts = new Map(cells.map(([label, answer, total]) => [`${label},${answer}`, total]));
  const most = Math.max(1, ...cells.map(([label, answer, total]) => (label === answer ? 0 : total)));
  const cell = (label, answer) => {
    const total = counts.get(`${label},${answer}`) ?? 0;
    const element = html("td", { className: label === answer ? "number right" : "number" }, count(total));
    if (label !== answer) element.style.background = `rgb(213 94 0 / ${(0.45 * total) / most})`;
    return element;
  };
  byId("confusion").replaceChildren(
    html("thead", {}, html("tr", {}, html("th", {}, "true class"),
      ...shown.map((answer) => html("th", { scope: "col", className: "number" }, data.classes[answer])))),
    html("tbody", {}, ...shown.map((label) => html("tr", {},
      html("td", {}, data.classes[label]), ...shown.map((answer) => cell(label, answer))))));
}

for (const [id, draw] of [["reference", compare], ["confused", drawConfusion]]) {
  byId(id)?.append(...data.policies.map((name, row) => new Option(name, row)));
  byId(id)?.addEventListener("change", draw);
}
