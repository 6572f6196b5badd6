"use strict";

// The explorer's data and state, which its other scripts share.

// Names come from users, so they only ever reach the page as text nodes or attribute values.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("episodes").textContent);
const state = { episode: null, chosen: null, track: null, step: 0, timer: null, placed: false };

const lastStep = () => state.track.revealed.length - 1;
const revealedAt = (step) => state.track.revealed[step];
const span = () => revealedAt(lastStep()) || 1;
// A unit may be free of charge, so only the end of a path tells its step.
const stepAt = (revealed) => (state.track.path ? lastStep() : state.track.revealed.indexOf(revealed));
const stopsOnTrack = () => state.episode.stops.filter((stop) => stop.track === state.track);
const tidy = (number) => String(Number(number.toPrecision(6)));
const amount = (revealed) => (data.unit === "price" ? `paying ${tidy(revealed)}` : `${revealed} ${data.unit}`);
const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

// A track is one way through an example. Where the agent picks, each policy has its own.
function unpack({ probabilities, answers, path, revealed }, count) {
  const bytes = bytesOf(probabilities);
  const probability = (step, row) => bytes[Math.floor(step / data.stride) * count + row] / 255;
  const answer = (step) => answers.findLast(([from]) => from <= step)[1];
  return { probability, answer, path, revealed: revealed ?? data.revealed };
}

function isMasked(x, y) {
  const [unit, { path }] = [data.unitOf[y * data.width + x], state.track];
  return path ? !path.slice(0, state.step).includes(unit) : unit >= state.step;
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
  episode.title = `${data.one[0].toUpperCase()}${data.one.slice(1)} ${episode.index}: ${data.classes[episode.label]}`;
  episode.image = data.units.length
    ? html("span", {}, `${episode.index}`, html("small", {}, data.classes[episode.label]))
    : html("img", { src: episode.picture, alt: episode.title });
  episode.image.setAttribute("aria-label", episode.title);
  episode.image.setAttribute("role", "option");
}

// Every image of the run, for counting. A reward here is only a rank: enough to tell a tie.
const wholeRun = data.run.labels.map((label, row) => ({
  label,
  index: data.run.indices[row],
  stops: data.run.outcomes.map((letters) => {
    const code = letters.charCodeAt(row) - "A".charCodeAt(0);
    return { right: !(code & 1), overrules: Boolean(code & 2), reward: -(code >> 2) };
  }),
}));
