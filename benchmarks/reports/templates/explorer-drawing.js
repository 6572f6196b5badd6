"use strict";

// The bars and the chart.

const RIVAL_STYLES = [["#b34e00", "6 3"], ["#007a59", "2 2"], ["#a8508a", "8 2 2 2"]];
const LANES_TOP = 292;
const LANE_HEIGHT = 16;

function drawBars() {
  const [{ shown }, { probability }] = [state.episode, state.track];
  const values = shown.map((_, row) => probability(state.step, row));
  // Where the followed policy stops, it may have named a class of its own.
  const followed = byId("followed").value;
  const stop = state.episode.stops[followed];
  const usual = state.track.answer(state.step);
  const isOwn = data.agentAnswers && state.step === stepAt(stop.revealed);
  const top = shown.indexOf(isOwn ? stop.answer : usual);
  const source = data.hasClassifier ? "classifier" : "blind guess";
  byId("answer").textContent = isOwn
    ? `${data.policies[followed]} answers ${data.classes[stop.answer]} here, and the ${source} ${data.classes[usual]}.`
    : `The ${source}'s answer at this step is ${data.classes[usual]}.`;
  byId("bars").replaceChildren(...shown.flatMap((label, row) => {
    const className = row === top ? "top" : "";
    const bar = html("div", { className: `bar ${className}` });
    bar.style.width = `${100 * values[row]}%`;
    const name = html("span", { className, title: data.classes[label] }, data.classes[label]);
    return [name, bar, html("span", { className: `number ${className}` }, `${Math.round(100 * values[row])}%`)];
  }));
}

function chartScales() {
  const width = Math.max(byId("chart").clientWidth, 280);
  return { width, x: (revealed) => 34 + ((width - 48) * revealed) / span(), y: (p) => 240 - 180 * p };
}

function drawChart() {
  const [{ shown, label }, { probability }] = [state.episode, state.track];
  const { width, x, y } = chartScales();
  const steps = Array.from({ length: lastStep() + 1 }, (_, step) => step);
  const parts = [];
  for (const p of [0, 0.5, 1]) {
    parts.push(svg("line", { x1: x(0), x2: x(span()), y1: y(p), y2: y(p), stroke: "#d9dde4" }));
    parts.push(svg("text", { x: x(0) - 6, y: y(p) + 4, "text-anchor": "end" }, String(p)));
    parts.push(svg("text", { x: x(p * span()), y: 257, "text-anchor": "middle" }, String(Number((p * span()).toPrecision(3)))));
  }
  parts.push(svg("text", { x: x(span() / 2), y: 274, "text-anchor": "middle" }, `${data.spent} (● right commit, ✕ wrong)`));

  // The true class and its strongest rivals get a line style of their own and a place in the key.
  const peak = (row) => (shown[row] === label ? 2 : Math.max(...steps.map((step) => probability(step, row))));
  const rows = shown.map((_, row) => [peak(row), row]).sort((a, b) => b[0] - a[0]);
  rows.forEach(([, row], rank) => {
    const [stroke, dashes] = rank === 0 ? ["#0072b2", ""] : RIVAL_STYLES[rank - 1] ?? ["#c3c9d3", ""];
    const style = { stroke, "stroke-dasharray": dashes, "stroke-width": rank === 0 ? 2.5 : 1.3 };
    const points = steps.map((step) => `${x(revealedAt(step))},${y(probability(step, row))}`);
    parts.unshift(svg("polyline", { points: points.join(" "), ...style }));
    if (rank > RIVAL_STYLES.length) return;
    const [left, top] = [x((rank % 2) * (span() / 2)), 12 + 18 * Math.floor(rank / 2)];
    parts.push(svg("line", { x1: left, x2: left + 22, y1: top, y2: top, ...style }));
    const name = data.classes[shown[row]].slice(0, 16) + (rank === 0 ? " (true)" : "");
    parts.push(svg("text", { x: left + 27, y: top + 4 }, name));
  });

  const marks = commitMarks(x, width);
  const height = LANES_TOP + LANE_HEIGHT * marks.length;
  const cursor = svg("path", { id: "cursor", d: `M0 ${y(1) - 6}V${y(0)}M0 ${LANES_TOP - 10}V${height}`, stroke: "#566072" });
  byId("chart").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("chart").replaceChildren(...parts, cursor, ...marks);
}

// Each commit has a lane of its own under the axis, so that none hides another.
function commitMarks(x, width) {
  return stopsOnTrack().map((stop, lane) => {
    const [at, y] = [x(stop.revealed), LANES_TOP + LANE_HEIGHT * lane + 4];
    const [name, onLeft] = [data.policies[state.episode.stops.indexOf(stop)], at > width / 2];
    const fits = Math.floor(((onLeft ? at : width - at) - 10) / 6.5);
    return svg("g", { class: "commit" },
      svg("text", { x: at, y, "text-anchor": "middle" }, stop.right ? "●" : "✕"),
      svg("text", { x: at + (onLeft ? -10 : 10), y, "text-anchor": onLeft ? "end" : "start" },
        name.length > fits ? `${name.slice(0, fits - 1)}…` : name));
  });
}
