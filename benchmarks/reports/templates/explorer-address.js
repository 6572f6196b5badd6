"use strict";
// The view lives in the address, so that reload, Back and a shared link restore it.
const MENUS = [...FILTERS, "reference", "confused", "followed"].filter(byId);
const SORTED = [...document.querySelectorAll("table.sortable")];
const usual = (id) => (FILTERS.includes(id) ? "" : String(data.best));
let remembered;
let isArrowing = false;

function currentView() {
  const view = new URLSearchParams(MENUS.filter((id) => byId(id).value !== usual(id)).map((id) => [id, byId(id).value]));
  for (const table of SORTED) {
    const heading = table.querySelector("[aria-sort]");
    if (heading) view.set(table.id, `${heading.cellIndex}-${heading.ariaSort}`);
  }
  if (!byId("episode").hidden && (state.chosen || state.placed)) {
    view.set("example", state.episode.index);
    view.set("step", state.step);
  }
  return view.toString();
}

// Moving through an episode, or with the arrow keys, makes no entry of its own in the history.
function remember() {
  const view = currentView();
  if (view === remembered) return;
  const [now, before] = [view, remembered].map((each) => each.replace(/&?step=\d+/, ""));
  history[now === before || isArrowing ? "replaceState" : "pushState"]("ours", "", `#${view}`);
  holdPlace();
  remembered = view;
}

function restore() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const id of MENUS) {
    byId(id).value = view.get(id) ?? usual(id);
    if (byId(id).selectedIndex < 0) byId(id).value = usual(id);
  }
  SORTED.forEach(unsortTable);
  compare();
  drawConfusion();
  if (view.has("confused")) byId("confused").closest("details").open = true;
  for (const table of SORTED) {
    const [column, direction] = view.get(table.id)?.split("-") ?? [];
    const heading = table.tHead.rows[0].cells[Number(column)];
    if (heading) sortTable(table, heading, direction);
    if (heading) table.closest("details")?.setAttribute("open", "");
  }
  Object.assign(state, { episode: null, chosen: numbered(Number(view.get("example") ?? NaN)) });
  applyFilters();
  const step = Number(view.get("step") ?? NaN);
  if (state.episode && state.episode === state.chosen && Number.isInteger(step) && step >= 0) jumpTo(Math.min(step, lastStep()));
  if (view.has("example") && state.episode !== state.chosen) {
    const reason = state.chosen ? `The filters hide number ${state.chosen.index}.` : whyAbsent(Number(view.get("example")));
    byId("find-problem").textContent = state.episode ? `${reason} This is number ${state.episode.index}.` : reason;
  }
  remembered = currentView();
}

const isOfExplorer = () => ["example", ...FILTERS].some((key) => new URLSearchParams(location.hash.slice(1)).has(key));

// A shared or reloaded address opens at what it shows. The browser's own memory of the place may
// date from a page of another height, so it is turned off there.
function showSharedView() {
  holdPlace();
  if (isOfExplorer()) goTo(byId("explorer"));
}

function holdPlace() {
  history.scrollRestoration = isOfExplorer() ? "manual" : "auto";
}

for (const type of ["click", "change"]) addEventListener(type, remember);
// After Back, the browser refills the controls late, and fires no change event.
addEventListener("pageshow", restore);
addEventListener("popstate", (event) => {
  restore();
  if (!event.state && location.hash) showSharedView(); // the reader has pasted an address
});
addEventListener("keydown", (event) => { isArrowing = /^(Arrow|Home|End)/.test(event.key); }, true);
addEventListener("pointerdown", () => { isArrowing = false; }, true);
addEventListener("pageshow", (event) => event.persisted || showSharedView());
restore();
