"use strict";

// Moving through one episode.

const PLAY_SECONDS = 10;

// An episode opens at its middle commit, which says more than a masked picture does.
function openEpisode(episode) {
  state.episode = episode;
  listStops();
  follow();
  const shown = data.agentAnswers ? [episode.stops[byId("followed").value]] : stopsOnTrack();
  const stops = shown.map((stop) => stop.revealed).sort((a, b) => a - b);
  jumpTo(stepAt(stops[Math.floor(stops.length / 2)]));
  state.placed = false;
}

function follow() {
  state.track = state.episode.stops[byId("followed").value].track;
  byId("scrub").max = lastStep();
  byId("row")?.scrollTo(0, 0);
  if (data.units.length) drawPurchases();
  drawChart();
}

function showCommit(row) {
  byId("followed").value = row;
  follow();
  jumpTo(stepAt(state.episode.stops[row].revealed));
}

function listStops() {
  byId("stops").tBodies[0].replaceChildren(...state.episode.stops.map((stop, row) => {
    const onclick = () => showCommit(row);
    return html("tr", {},
      html("td", {}, data.policies[row]),
      html("td", {}, html("button", { type: "button", onclick }, amount(stop.revealed))),
      html("td", {}, `${stop.right ? "● right" : "✕ wrong"}: ${data.classes[stop.answer]}`),
      html("td", { className: "number" }, tidy(stop.reward)));
  }));
}

function show(step) {
  state.step = step;
  const revealed = revealedAt(step);
  const [, right, low, high] = data.stakes[data.hasOneStake ? 0 : state.episode.label].find(([seen]) => seen === revealed);
  const text = `${tidy(revealed)} of ${tidy(data.total)} ${data.unit === "price" ? "paid" : data.unit}. `
    + `At stake: ${right} if right, ${low === high ? low : `${low} to ${high}`} if wrong`;
  byId("scrub").value = step;
  byId("scrub").setAttribute("aria-valuetext", text);
  byId("stake").textContent = text;
  byId("cursor").setAttribute("transform", `translate(${chartScales().x(revealed)})`);
  state.episode.stops.forEach((stop, row) => {
    byId("stops").tBodies[0].rows[row].className = stop.revealed <= revealed ? "committed" : "pending";
  });
  drawInput();
  drawBars();
}

function redraw() {
  drawChart();
  show(state.step);
}

function jumpTo(step) {
  pause();
  show(step);
  state.placed = true;
}

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  byId("play").textContent = "Play";
}

function togglePlay() {
  if (state.timer) return pause();
  // Play goes on only from a step that the reader chose.
  if (!state.placed || state.step === lastStep()) jumpTo(0);
  const [from, started] = [state.step, performance.now()];
  byId("play").textContent = "Pause";
  state.timer = setInterval(() => {
    const steps = Math.floor(((performance.now() - started) / 1000 / PLAY_SECONDS) * Math.max(lastStep(), 20));
    show(Math.min(from + steps, lastStep()));
    if (state.step !== lastStep()) return;
    pause();
    remember();
  }, 30);
}

byId("followed").append(...data.policies.map((name, row) => new Option(name, row)));
byId("followed").value = data.best;
byId("followed").parentElement.hidden = !data.picks && !data.agentAnswers;
byId("followed").addEventListener("change", (event) => showCommit(event.target.value));
byId("scrub").addEventListener("input", (event) => jumpTo(Number(event.target.value)));
byId("play").addEventListener("click", togglePlay);
addEventListener("resize", () => state.episode && redraw());
