"use strict";

// Names come from users, so they only ever reach the page as text nodes or attribute values.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("episodes").textContent);
const pixels = data.height * data.width;
const lastStep = data.revealed.length - 1;
const PLAY_SECONDS = 10;
const RIVAL_STYLES = [["#b34e00", "6 3"], ["#007a59", "2 2"], ["#a8508a", "8 2 2 2"]];
const state = { episode: null, step: 0, timer: null };

const revealedAt = (step) => data.revealed[step];
const stepAt = (revealed) => data.revealed.indexOf(revealed);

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
  const bytes = Uint8Array.from(atob(episode.probabilities), (letter) => letter.charCodeAt(0));
  const count = episode.shown.length;
  episode.probability = (step, row) => bytes[Math.floor(step / data.stride) * count + row] / 255;
  episode.stops = episode.stops.map(([revealed, answer, reward]) => (
    { revealed, answer, reward, right: answer === episode.label }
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
  drawChart();
  const stops = episode.stops.map((stop) => stop.revealed).sort((a, b) => a - b);
  jumpTo(stepAt(stops[Math.floor(stops.length / 2)]));
}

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
  const text = `${revealed} of ${pixels} pixels, ${data.stakes[step]} at stake`;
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
  if (state.step === lastStep) show(0);
  const [from, started] = [state.step, performance.now()];
  byId("play").textContent = "Pause";
  state.timer = setInterval(() => {
    const steps = Math.floor(((performance.now() - started) / 1000 / PLAY_SECONDS) * lastStep);
    show(Math.min(from + steps, lastStep));
    if (state.step === lastStep) pause();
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

  const revealed = revealedAt(state.step);
  const [across, down] = [canvas.width / data.width, canvas.height / data.height];
  data.rank.forEach((rank, pixel) => {
    if (rank >= revealed) pen.rect((pixel % data.width) * across, Math.floor(pixel / data.width) * down, across, down);
  });
  pen.clip();
  Object.assign(pen, { fillStyle: "#0072b2", strokeStyle: "#288cc6", lineWidth: 5 });
  pen.fill();
  pen.beginPath();
  for (let x = 0; x < canvas.width + canvas.height; x += 14) {
    pen.moveTo(x + 5, -5);
    pen.lineTo(-5, x + 5);
  }
  pen.stroke();
}

function drawBars() {
  const { shown, probability } = state.episode;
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
  return { x: (revealed) => 34 + ((width - 48) * revealed) / pixels, y: (p) => 240 - 180 * p };
}

function drawChart() {
  const { shown, probability, label, stops } = state.episode;
  const { x, y } = chartScales();
  const steps = Array.from({ length: lastStep + 1 }, (_, step) => step);
  const parts = [];
  for (const p of [0, 0.5, 1]) {
    parts.push(svg("line", { x1: x(0), x2: x(pixels), y1: y(p), y2: y(p), stroke: "#d9dde4" }));
    parts.push(svg("text", { x: x(0) - 6, y: y(p) + 4, "text-anchor": "end" }, String(p)));
    parts.push(svg("text", { x: x(p * pixels), y: 257, "text-anchor": "middle" }, String(Math.round(p * pixels))));
  }
  parts.push(svg("text", { x: x(pixels / 2), y: 274, "text-anchor": "middle" }, "pixels seen (● right commit, ✕ wrong)"));

  // The true class and its strongest rivals get a line style of their own and a place in the key.
  const peak = (row) => (shown[row] === label ? 2 : Math.max(...steps.map((step) => probability(step, row))));
  const rows = shown.map((_, row) => [peak(row), row]).sort((a, b) => b[0] - a[0]);
  rows.forEach(([, row], rank) => {
    const [stroke, dashes] = rank === 0 ? ["#0072b2", ""] : RIVAL_STYLES[rank - 1] ?? ["#c3c9d3", ""];
    const style = { stroke, "stroke-dasharray": dashes, "stroke-width": rank === 0 ? 2.5 : 1.3 };
    const points = steps.map((step) => `${x(revealedAt(step))},${y(probability(step, row))}`);
    parts.unshift(svg("polyline", { points: points.join(" "), ...style }));
    if (rank > RIVAL_STYLES.length) return;
    const [left, top] = [x((rank % 2) * (pixels / 2)), 12 + 18 * Math.floor(rank / 2)];
    parts.push(svg("line", { x1: left, x2: left + 22, y1: top, y2: top, ...style }));
    const name = data.classes[shown[row]].slice(0, 16) + (rank === 0 ? " (true)" : "");
    parts.push(svg("text", { x: left + 27, y: top + 4 }, name));
  });

  stops.forEach((stop, row) => {
    const p = probability(stepAt(stop.revealed), Math.max(shown.indexOf(stop.answer), 0));
    const place = { x: x(stop.revealed), y: y(p) + 5, "text-anchor": "middle", "font-size": 15 };
    parts.push(svg("text", place, stop.right ? "●" : "✕", svg("title", {}, data.policies[row])));
  });
  parts.push(svg("line", { id: "cursor", y1: y(1) - 6, y2: y(0), stroke: "#1c2330" }));
  byId("chart").replaceChildren(...parts);
}

function listStops() {
  byId("stops").tBodies[0].replaceChildren(...state.episode.stops.map((stop, row) => {
    const onclick = () => jumpTo(stepAt(stop.revealed));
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
byId("scrub").max = lastStep;
byId("scrub").addEventListener("input", (event) => jumpTo(Number(event.target.value)));
byId("play").addEventListener("click", togglePlay);
byId("gallery").addEventListener("keydown", moveInGallery);
addEventListener("resize", () => {
  drawChart();
  show(state.step);
});
applyFilters();
