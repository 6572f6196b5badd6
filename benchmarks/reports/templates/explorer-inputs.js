"use strict";
// What shows of the example: a picture, a series' lanes, or a row's values.
const LANE = { left: 8, right: 46, title: 18, axis: 34 };

function drawInput() {
  if (data.isPlot) drawLanes();
  else if (data.units.length) drawRow();
  else drawPicture();
}

function drawPicture() {
  const canvas = byId("picture");
  const longest = Math.max(data.height, data.width);
  canvas.width = Math.max((280 * data.width) / longest, 40);
  canvas.height = Math.max((280 * data.height) / longest, 40);
  const pen = canvas.getContext("2d");
  pen.imageSmoothingEnabled = false;
  pen.drawImage(state.episode.image, 0, 0, canvas.width, canvas.height);

  const [across, down] = [canvas.width / data.width, canvas.height / data.height];
  pen.save();
  for (let y = 0; y < data.height; y++) {
    for (let x = 0; x < data.width; x++) if (isMasked(x, y)) pen.rect(x * across, y * down, across, down);
  }
  pen.clip();
  Object.assign(pen, { fillStyle: "#0072b2", strokeStyle: "#288cc6", lineWidth: 5 });
  pen.fill();
  pen.beginPath();
  for (let x = 0; x < canvas.width + canvas.height; x += 14) {
    pen.moveTo(x + 5, -5);
    pen.lineTo(-5, x + 5);
  }
  pen.stroke();
  pen.restore();
  Object.assign(pen, { fillStyle: "#ffd75e", strokeStyle: "black", font: "bold 17px sans-serif", lineWidth: 3, textBaseline: "top" });
  state.track.path?.slice(0, data.side * across >= 20 ? state.step : 0).forEach((unit, turn) => {
    const corner = data.unitOf.indexOf(unit);
    const [x, y] = [corner % data.width, Math.floor(corner / data.width)];
    for (const draw of ["strokeText", "fillText"]) pen[draw](turn + 1, x * across + 2, y * down + 2);
  });
}

function drawLanes() {
  const width = Math.max(byId("lanes").clientWidth, 280);
  const height = Math.max(150 / data.channels.length, 34);
  const x = (share) => LANE.left + (width - LANE.left - LANE.right) * share;
  const bottom = data.channels.length * (height + LANE.title);
  const arrived = x(revealedAt(state.step) / data.total);
  const parts = state.episode.lanes.flatMap(({ low, high, heights }, lane) => {
    const [values, top] = [bytesOf(heights), lane * (height + LANE.title) + LANE.title];
    const moves = Array.from(values, (value, at) => (value === 255 ? ""
      : `${at && values[at - 1] !== 255 ? "L" : "M"}${x((at + 1) / values.length)} ${top + height * (1 - value / 254)}h0`));
    return [
      svg("path", { class: "series", d: moves.join("") }),
      svg("text", { x: x(0), y: top - 4, "font-weight": "bold" }, data.channels[lane]),
      svg("text", { x: x(1) + 4, y: top + 9 }, high),
      svg("text", { x: x(1) + 4, y: top + height }, low),
    ];
  });
  parts.push(svg("rect", { id: "unseen", x: arrived, width: x(1) - arrived, height: bottom }));
  parts.push(svg("path", { d: `M${arrived} 0V${bottom}M${x(0)} ${bottom + 2}H${x(1)}`, stroke: "#566072" }));
  for (const point of new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * data.total) / 4)))) {
    parts.push(svg("text", { x: x(point / data.total), y: bottom + 16, "text-anchor": "middle" }, String(point)));
  }
  parts.push(svg("text", { x: x(0.5), y: bottom + 30, "text-anchor": "middle" }, "time point (the shaded part has not arrived)"));
  byId("lanes").setAttribute("viewBox", `0 0 ${width} ${bottom + LANE.axis}`);
  byId("lanes").replaceChildren(...parts);
}

function drawRow() {
  const bought = state.track.path.slice(0, state.step);
  const hidden = [...data.units.keys()].filter((unit) => !bought.includes(unit));
  byId("row").firstElementChild.replaceChildren(
    html("tr", {}, html("th", {}, "column"), html("th", { className: "number" }, "price"), html("th", {}, "value")),
    ...[...bought, ...hidden].map((unit, turn) => html("tr", { className: turn < bought.length ? "bought" : "pending" },
      html("td", {}, data.units[unit][0]),
      html("td", { className: "number" }, tidy(data.units[unit][1])),
      html("td", {}, turn < bought.length ? state.episode.values[unit] : "hidden"))));
}

function drawPurchases() {
  const { stops, values } = state.episode;
  const compared = pair().filter((row) => row !== "").map(Number);
  const rows = [...new Set([...compared, Number(byId("followed").value), ...stops.keys()])];
  const units = [...new Set(rows.flatMap((row) => stops[row].track.path))];
  const heading = (text, className = "") => html("th", { scope: "col", className }, text);
  const turnOf = (unit, row) => html("td", { className: "number" }, String(stops[row].track.path.indexOf(unit) + 1 || ""));
  // A value shares the first cell, which stays in view while the table scrolls.
  byId("purchases").replaceChildren(
    html("thead", {}, html("tr", {}, heading("column and value"), ...rows.map((row) => heading(data.policies[row], "number")))),
    html("tbody", {}, ...units.map((unit) => html("tr", {},
      html("td", {}, data.units[unit][0], html("b", {}, values[unit])), ...rows.map((row) => turnOf(unit, row))))));
}
