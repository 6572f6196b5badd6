"use strict";

// Names come from users, so they only ever reach the page as text nodes or attribute values.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("episodes").textContent);
const pixels = data.height * data.width;
const PLAY_SECONDS = 10;
const RIVAL_STYLES = [["#b34e00", "6 3"], ["#007a59", "2 2"], ["#a8508a", "8 2 2 2"]];
const state = { episode: null, track: null, step: 0, timer: null };

const lastStep = () => state.track.revealed.length - 1;
const revealedAt = (step) => state.track.revealed[step];
const span = () => Math.max(revealedAt(lastStep()), 1);
const stepAt = (revealed) => state.track.revealed.indexOf(revealed);

// A track is one way through an image. Where the agent picks patches, each policy has its own.
function unpack({ probabilities, path }, count) {
  const bytes = Uint8Array.from(atob(probabilities), (letter) => letter.charCodeAt(0));
  const probability = (step, row) => bytes[Math.floor(step / data.stride) * count + row] / 255;
  if (!path) return { probability, revealed: data.revealed, boxes: [] };
  const columns = Math.ceil(data.width / data.side);
  const boxes = path.map((patch) => {
    const [x, y] = [(patch % columns) * data.side, Math.floor(patch / columns) * data.side];
    return { x, y, width: Math.min(data.side, data.width - x), height: Math.min(data.side, data.height - y) };
  });
  const revealed = [0];
  for (const box of boxes) revealed.push(revealed.at(-1) + box.width * box.height);
  return { probability, revealed, boxes };
}

function isMasked(x, y) {
  if (!data.side) return data.rank[y * data.width + x] >= revealedAt(state.step);
  const [left, top] = [x - (x % data.side), y - (y % data.side)];
  return !state.track.boxes.slice(0, state.step).some((box) => box.x === left && box.y === top);
}

function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS(byId("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

for (const episode of data.episodes) {
  const tracks = episode.tracks.map((track) => unpack(track, episode.shown.length));
  episode.stops = episode.stops.map(([revealed, answer, reward], row) => (
    { revealed, answer, reward, right: answer === episode.label, track: tracks[row] ?? tracks[0] }
  ));
  episode.title = `Image ${episode.index}: ${data.classes[episode.label]}`;
  episode.image = html("img", { src: episode.picture, alt: episode.title, title: episode.title });
  episode.image.setAttribute("role", "option");
  episode.image.addEventListener("click", () => select(episode));
  episode.image.addEventListener("load", () => state.episode === episode && drawPicture());
}

// Choosing an episode

function matchingEpisodes() {
  const [label, wrong, first, second] = ["class-filter", "wrong-filter", "first-policy", "second-policy"]
    .map((id) => byId(id).value);
  let found = data.episodes.filter((episode) => label === "" || episode.label === Number(label));
  if (wrong === "any") found = found.filter((episode) => episode.stops.some((stop) => !stop.right));
  else if (wrong !== "") found = found.filter((episode) => !episode.stops[wrong].right);
  if (first === "" || second === "") return found;
  const gap = (episode) => Math.abs(episode.stops[first].reward - episode.stops[second].reward);
  return found.filter((episode) => gap(episode) > 0).sort((a, b) => gap(b) - gap(a));
}

function applyFilters() {
  const found = matchingEpisodes();
  byId("gallery").replaceChildren(...found.map((episode) => episode.image));
  byId("gallery").scrollLeft = 0;
  byId("matches").textContent = found.length
    ? `${found.length} shown. Arrow keys move between images, and along the slider.`
    : "No image here matches these filters.";
  byId("episode").hidden = !found.length;
  if (found.length) select(found[0]);
  else pause();
}

function select(episode) {
  state.episode = episode;
  for (const other of data.episodes) {
    other.image.setAttribute("aria-selected", other === episode);
    other.image.tabIndex = other === episode ? 0 : -1;
  }
  byId("episode-title").textContent = episode.title;
  listStops();
  follow();
  const stops = stopsOnTrack().map((stop) => stop.revealed).sort((a, b) => a - b);
  jumpTo(stepAt(stops[Math.floor(stops.length / 2)]));
}

function follow() {
  state.track = state.episode.stops[byId("followed").value].track;
  byId("scrub").max = lastStep();
  drawChart();
}

function showCommit(row) {
  byId("followed").value = row;
  follow();
  jumpTo(stepAt(state.episode.stops[row].revealed));
}

const stopsOnTrack = () => state.episode.stops.filter((stop) => stop.track === state.track);

function moveInGallery(event) {
  const { image } = state.episode;
  const target = {
    ArrowLeft: image.previousElementSibling,
    ArrowRight: image.nextElementSibling,
    Home: byId("gallery").firstElementChild,
    End: byId("gallery").lastElementChild,
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.click();
  target.focus();
}

// Moving through time

function show(step) {
  state.step = step;
  const revealed = revealedAt(step);
  const text = `${revealed} of ${pixels} pixels, ${data.stakes[revealed]} at stake`;
  byId("scrub").value = step;
  byId("scrub").setAttribute("aria-valuetext", text);
  byId("stake").textContent = text;
  byId("cursor").setAttribute("transform", `translate(${chartScales().x(revealed)})`);
  state.episode.stops.forEach((stop, row) => {
    byId("stops").tBodies[0].rows[row].className = stop.revealed <= revealed ? "committed" : "pending";
  });
  drawPicture();
  drawBars();
}

function jumpTo(step) {
  pause();
  show(step);
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

function togglePlay() {
  if (state.timer) return pause();
  if (state.step === lastStep()) show(0);
  const [from, started] = [state.step, performance.now()];
  byId("play").textContent = "Pause";
  state.timer = setInterval(() => {
    const steps = Math.floor(((performance.now() - started) / 1000 / PLAY_SECONDS) * Math.max(lastStep(), 20));
    show(Math.min(from + steps, lastStep()));
    if (state.step === lastStep()) pause();
  }, 30);
}

// Drawing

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
  Object.assign(pen, { fillStyle: "#ffd75e", font: "12px sans-serif", lineWidth: 2, textBaseline: "top" });
  state.track.boxes.slice(0, data.side * across >= 16 ? state.step : 0).forEach((box, turn) => {
    for (const draw of ["strokeText", "fillText"]) pen[draw](turn + 1, box.x * across + 2, box.y * down + 2);
  });
}

function drawBars() {
  const [{ shown }, { probability }] = [state.episode, state.track];
  const values = shown.map((_, row) => probability(state.step, row));
  const top = values.indexOf(Math.max(...values));
  byId("bars").replaceChildren(...shown.flatMap((label, row) => {
    const className = row === top ? "top" : "";
    const bar = html("div", { className: `bar ${className}` });
    bar.style.width = `${100 * values[row]}%`;
    const name = html("span", { className, title: data.classes[label] }, data.classes[label]);
    return [name, bar, html("span", { className: `number ${className}` }, `${Math.round(100 * values[row])}%`)];
  }));
}

function chartScales() {
  const width = byId("chart").clientWidth;
  return { x: (revealed) => 34 + ((width - 48) * revealed) / span(), y: (p) => 240 - 180 * p };
}

function drawChart() {
  const [{ shown, label, stops }, { probability }] = [state.episode, state.track];
  const { x, y } = chartScales();
  const steps = Array.from({ length: lastStep() + 1 }, (_, step) => step);
  const parts = [];
  for (const p of [0, 0.5, 1]) {
    parts.push(svg("line", { x1: x(0), x2: x(span()), y1: y(p), y2: y(p), stroke: "#d9dde4" }));
    parts.push(svg("text", { x: x(0) - 6, y: y(p) + 4, "text-anchor": "end" }, String(p)));
    parts.push(svg("text", { x: x(p * span()), y: 257, "text-anchor": "middle" }, String(Math.round(p * span()))));
  }
  parts.push(svg("text", { x: x(span() / 2), y: 274, "text-anchor": "middle" }, "pixels seen (● right commit, ✕ wrong)"));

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

  stops.forEach((stop, row) => {
    if (stop.track !== state.track) return;
    const p = probability(stepAt(stop.revealed), Math.max(shown.indexOf(stop.answer), 0));
    const place = { x: x(stop.revealed), y: y(p) + 5, "text-anchor": "middle", "font-size": 15 };
    parts.push(svg("text", place, stop.right ? "●" : "✕", svg("title", {}, data.policies[row])));
  });
  parts.push(svg("line", { id: "cursor", y1: y(1) - 6, y2: y(0), stroke: "#1c2330" }));
  byId("chart").replaceChildren(...parts);
}

function listStops() {
  byId("stops").tBodies[0].replaceChildren(...state.episode.stops.map((stop, row) => {
    const onclick = () => showCommit(row);
    return html("tr", {},
      html("td", {}, data.policies[row]),
      html("td", {}, html("button", { type: "button", onclick }, `pixel ${stop.revealed}`)),
      html("td", {}, `${stop.right ? "● right" : "✕ wrong"}: ${data.classes[stop.answer]}`),
      html("td", { className: "number" }, String(stop.reward)));
  }));
}

// Start

function fillMenu(id, extras, names) {
  const options = [...extras, ...names.map((name, index) => [name, index])];
  byId(id).append(...options.map(([text, value]) => new Option(text, value)));
  byId(id).addEventListener("change", applyFilters);
}

fillMenu("class-filter", [["all", ""]], data.classes);
fillMenu("wrong-filter", [["(no filter)", ""], ["any policy", "any"]], data.policies);
fillMenu("first-policy", [["(no filter)", ""]], data.policies);
fillMenu("second-policy", [["(no filter)", ""]], data.policies);
byId("followed").append(...data.policies.map((name, row) => new Option(name, row)));
byId("followed").value = data.policies.length - 1;
byId("followed").parentElement.hidden = !data.side;
byId("followed").addEventListener("change", (event) => showCommit(event.target.value));
byId("scrub").addEventListener("input", (event) => jumpTo(Number(event.target.value)));
byId("play").addEventListener("click", togglePlay);
byId("gallery").addEventListener("keydown", moveInGallery);
addEventListener("resize", () => {
  drawChart();
  show(state.step);
});
applyFilters();
