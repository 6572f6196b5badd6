"use strict";

// Choosing an episode: the filters, the gallery and the image's number.

const FILTERS = ["class-filter", "wrong-filter", "overruled-filter", "first-policy", "second-policy", "pair-filter"];
const pair = () => [byId("first-policy").value, byId("second-policy").value];
const isWrongAndRight = () => byId("pair-filter").value === "wrong-right";
const count = (number) => number.toLocaleString("en");

function gapMeasure() {
  const [first, second] = pair();
  if (first === "" || second === "") return null;
  return ({ stops }) => Math.abs(stops[first].reward - stops[second].reward);
}

const holdsFor = (row, { stops }, test) => row === "" || (row === "any" ? stops.some(test) : test(stops[row]));

function matching(images) {
  const [label, wrong, overruled] = FILTERS.map((id) => byId(id).value);
  const [gap, [first, second]] = [gapMeasure(), pair()];
  return images.filter((image) => (label === "" || image.label === Number(label))
    && holdsFor(wrong, image, (stop) => !stop.right)
    && holdsFor(overruled, image, (stop) => stop.overrules)
    && (!gap || (isWrongAndRight() ? !image.stops[first].right && image.stops[second].right : gap(image) > 0)));
}

function advice() {
  const [first, second] = pair();
  if ((first === "") !== (second === "")) return "Choose a second policy to see gaps in reward.";
  if (first !== "" && first === second) return "Choose two different policies.";
  if (first === "") return "Arrow keys move through the gallery, and along the slider.";
  const [label, widest] = [byId("class-filter").value, data.run.widest[[first, second].sort((a, b) => a - b).join()]];
  const absent = (label === "" ? widest : [widest[label] ?? -1]).filter((row) => row >= 0 && !numbered(data.run.indices[row]));
  return absent.length || isWrongAndRight() || byId("wrong-filter").value !== ""
    ? "The widest gap on this page comes first. episodes.csv may have wider ones."
    : "The widest gap comes first.";
}

function applyFilters() {
  const [inRun, gap] = [new Set(matching(wholeRun)), gapMeasure()];
  const found = data.episodes.filter((episode) => inRun.has(wholeRun[episode.row]));
  if (gap) found.sort((a, b) => gap(b) - gap(a));
  byId("gallery").replaceChildren(...found.map((episode) => episode.image));
  byId("matches").textContent = `${count(found.length)} shown, of ${count(inRun.size)} in the run. ${advice()}`;
  listUnpictured(inRun, found);
  byId("episode").hidden = !found.length;
  if (found.length) select(found.includes(state.chosen) ? state.chosen : found[0]);
  else pause();
}

function listUnpictured(inRun, found) {
  const pictured = new Set(found.map((episode) => episode.index));
  const others = [...inRun].map((example) => example.index).filter((index) => !pictured.has(index));
  const [summary, list] = byId("unpictured").children;
  byId("unpictured").hidden = !others.length;
  summary.textContent = `The numbers of the other ${count(others.length)}, which this page does not hold`;
  list.textContent = others.join(", ");
}

function whyAbsent(index) {
  if (data.run.indices.includes(index)) return `Number ${index} is not on this page. episodes.csv has its results.`;
  const last = data.run.indices.at(-1);
  return index >= 0 && index < last ? `Number ${index} was not scored in this run.` : `Numbers run from ${data.run.indices[0]} to ${last}.`;
}

function describe(episode) {
  const gap = gapMeasure();
  if (!gap) return episode.title;
  const rewards = pair().map((row) => `${data.policies[row]} ${tidy(episode.stops[row].reward)}`).join(", ");
  return `${episode.title}. Gap in reward ${tidy(gap(episode))} (${rewards})`;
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
  if (data.units.length) drawPurchases();
}

// Unlike an image that merely came first, the reader's choice outlasts a change of filter.
function choose(episode) {
  state.chosen = episode;
  select(episode);
}

const numbered = (index) => data.episodes.find((episode) => episode.index === index);

function findImage() {
  const index = byId("find").valueAsNumber;
  // The field's arrows move to the next example that the gallery has.
  const direction = index - state.episode?.index;
  const later = data.episodes.filter((each) => each.image.isConnected && (each.index - index) * direction >= 0);
  const isStep = Math.abs(direction) === 1 && !state.isTyping;
  const episode = isStep ? later.at(direction > 0 ? 0 : -1) ?? state.episode : numbered(index);
  state.isTyping = false;
  if (!episode) {
    byId("find-problem").textContent = whyAbsent(index);
    return;
  }
  const isFiltered = !episode.image.isConnected;
  if (isFiltered) {
    for (const id of FILTERS) byId(id).value = "";
    applyFilters();
  }
  choose(episode);
  if (isFiltered) byId("find-problem").textContent = `The filters hid number ${episode.index}, so they were cleared.`;
}

function moveInGallery(event) {
  const { image } = state.episode;
  const target = {
    ArrowLeft: image.previousElementSibling,
    ArrowRight: image.nextElementSibling,
    Home: byId("gallery").firstElementChild,
    End: byId("gallery").lastElementChild,
  }[event.key];
  if (!target || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  target.click();
  target.focus();
}

function fillMenu(id, extras, names) {
  const options = [...extras, ...names.map((name, index) => [name, index])];
  byId(id).append(...options.map(([text, value]) => new Option(text, value)));
  byId(id).addEventListener("change", () => {
    if (FILTERS.indexOf(id) > 2 && gapMeasure()) state.chosen = null; // so that the widest gap opens
    applyFilters();
    // Or else the marked answer would be that of another policy than the one that was asked for.
    if (id === "overruled-filter" && data.policies[byId(id).value] && !byId("episode").hidden) showCommit(byId(id).value);
  });
}

fillMenu("class-filter", [["all", ""]], data.classes);
fillMenu("wrong-filter", [["(no filter)", ""], ["any policy", "any"]], data.policies);
fillMenu("overruled-filter", [["(no filter)", ""], ["any policy", "any"]], data.policies);
fillMenu("first-policy", [["(no filter)", ""]], data.policies);
fillMenu("second-policy", [["(no filter)", ""]], data.policies);
fillMenu("pair-filter", [["gaps in reward", ""], ["A wrong and B right", "wrong-right"]], []);
for (const episode of data.episodes) {
  episode.image.addEventListener("click", () => choose(episode));
  episode.image.addEventListener("load", () => state.episode === episode && drawInput());
}
byId("find").addEventListener("change", findImage);
byId("gallery").addEventListener("keydown", moveInGallery);
byId("find").addEventListener("input", (event) => { state.isTyping = /^(insert(Text|From)|delete)/.test(event.inputType); });
