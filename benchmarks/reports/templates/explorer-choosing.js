"use strict";

// Choosing an episode: the filters, the gallery and the image's number.

const FILTERS = ["class-filter", "wrong-filter", "first-policy", "second-policy"];
const pair = () => [byId("first-policy").value, byId("second-policy").value];
const count = (number) => number.toLocaleString("en");

function gapMeasure() {
  const [first, second] = pair();
  if (first === "" || second === "") return null;
  return ({ stops }) => Math.abs(stops[first].reward - stops[second].reward);
}

function matching(images) {
  const [label, wrong] = FILTERS.map((id) => byId(id).value);
  const gap = gapMeasure();
  return images.filter((image) => (label === "" || image.label === Number(label))
    && (wrong === "" || (wrong === "any" ? image.stops.some((stop) => !stop.right) : !image.stops[wrong].right))
    && (!gap || gap(image) > 0));
}

function advice() {
  const [first, second] = pair();
  if ((first === "") !== (second === "")) return "Choose a second policy to see gaps in reward.";
  if (first !== "" && first === second) return "Choose two different policies.";
  return first === "" ? "Arrow keys move through the gallery, and along the slider." : "The widest gap comes first.";
}

function applyFilters() {
  const [inRun, gap] = [new Set(matching(wholeRun)), gapMeasure()];
  const found = data.episodes.filter((episode) => inRun.has(wholeRun[episode.index]));
  if (gap) found.sort((a, b) => gap(b) - gap(a));
  byId("gallery").replaceChildren(...found.map((episode) => episode.image));
  byId("matches").textContent = `${count(found.length)} shown, of ${count(inRun.size)} in the run. ${advice()}`;
  byId("episode").hidden = !found.length;
  if (found.length) select(found.includes(state.chosen) ? state.chosen : found[0]);
  else pause();
}

function describe(episode) {
  const gap = gapMeasure();
  if (!gap) return episode.title;
  const rewards = pair().map((row) => `${data.policies[row]} ${episode.stops[row].reward}`).join(", ");
  return `${episode.title}. Gap in reward ${Number(gap(episode).toPrecision(6))} (${rewards})`;
}

function select(episode) {
  for (const other of data.episodes) {
    other.image.setAttribute("aria-selected", other === episode);
    other.image.tabIndex = other === episode ? 0 : -1;
    other.image.title = describe(other);
  }
  byId("find").value = episode.index;
  byId("find-problem").textContent = "";
  byId("episode-title").textContent = describe(episode);
  // Not scrollIntoView, which would move the page too.
  const [image, gallery] = [episode.image, byId("gallery")].map((element) => element.getBoundingClientRect());
  if (image.left < gallery.left || image.right > gallery.right) {
    byId("gallery").scrollLeft += image.left - gallery.left - gallery.width / 2;
  }
  if (episode !== state.episode) openEpisode(episode);
  else redraw();
}

// Unlike an image that merely came first, the reader's choice outlasts a change of filter.
function choose(episode) {
  state.chosen = episode;
  select(episode);
}

const numbered = (index) => data.episodes.find((episode) => episode.index === index);

function findImage() {
  const index = byId("find").valueAsNumber;
  const episode = numbered(index);
  if (!episode) {
    byId("find-problem").textContent = wholeRun[index]
      ? `Number ${index} is not on this page. episodes.csv has its results.`
      : `Numbers run from 0 to ${wholeRun.length - 1}.`;
    return;
  }
  if (!episode.image.isConnected) {
    for (const id of FILTERS) byId(id).value = "";
    applyFilters();
  }
  choose(episode);
}

// After Back, the browser refills the controls late, and fires no change event.
function restore() {
  const episode = numbered(byId("find").valueAsNumber);
  applyFilters();
  if (episode?.image.isConnected) choose(episode);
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

function fillMenu(id, extras, names) {
  const options = [...extras, ...names.map((name, index) => [name, index])];
  byId(id).append(...options.map(([text, value]) => new Option(text, value)));
  byId(id).addEventListener("change", applyFilters);
}

fillMenu("class-filter", [["all", ""]], data.classes);
fillMenu("wrong-filter", [["(no filter)", ""], ["any policy", "any"]], data.policies);
fillMenu("first-policy", [["(no filter)", ""]], data.policies);
fillMenu("second-policy", [["(no filter)", ""]], data.policies);
for (const episode of data.episodes) {
  episode.image.addEventListener("click", () => choose(episode));
  episode.image.addEventListener("load", () => state.episode === episode && drawPicture());
}
byId("find").addEventListener("change", findImage);
byId("gallery").addEventListener("keydown", moveInGallery);
addEventListener("pageshow", restore);
