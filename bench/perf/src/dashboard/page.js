// The page as a whole. It always shows the view that its address holds, so every view can be shared.

import { hideTip, showRun, watch } from "./chart.js";
import { all, cards, changeView, currentView, holds, page, seriesOf } from "./common.js";
import { offerRuns, showComparison } from "./compare.js";

/** A page whose latest run is older than this many days says so. */
const STALE_DAYS = 30;

const search = /** @type {HTMLInputElement} */ (all("#filter")[0]);
const order = /** @type {HTMLSelectElement} */ (all("#sort")[0]);

/**
 * Shows what holds every word of the query, and the charts with a commit that does.
 * @param {string} query
 */
function filter(query) {
  const isActive = query.trim() !== "";
  const isFound = page.runs.map(({ commit, subject }) => isActive && holds(`${commit} ${subject}`, query));
  const items = all("[data-terms]");
  items.forEach((item) => (item.hidden = !holds(item.dataset.terms ?? "", query)));
  // A word such as `drag` is in many subjects, so commits are looked at only if no name matches.
  if (items.every((item) => item.hidden)) {
    cards.forEach((card) => (card.hidden = !seriesOf(card).runs.some((position) => isFound[position])));
  }
  for (const row of all("[data-chart]")) {
    row.hidden = document.getElementById(row.dataset.chart ?? "")?.hidden ?? false;
  }
  for (const section of all("section:not(#compare)")) {
    section.hidden = isActive && all(":is([data-terms], [data-chart]):not([hidden])", section).length === 0;
  }
  all("#nothing")[0].hidden = all("section:not(#compare, [hidden])").length > 0;
  all("#compare").forEach((section) => (section.hidden = isActive && !currentView().a && !currentView().b));
  if (isActive) all("details").forEach((folded) => folded.setAttribute("open", ""));
}

/**
 * Returns the cards in their new order.
 * @param {string} by
 * @returns {HTMLElement[]}
 */
function sort(by) {
  /** @type {(card: HTMLElement) => number} */
  const size = (card) => (seriesOf(card).values.at(-1) ?? 0) * seriesOf(card).scale;
  /** @type {Map<string, (a: HTMLElement, b: HTMLElement) => number>} */
  const orders = new Map([
    ["name", (a, b) => seriesOf(a).name.localeCompare(seriesOf(b).name, "en", { numeric: true })],
    ["change", (a, b) => (seriesOf(b).lastChange ?? -1) - (seriesOf(a).lastChange ?? -1)],
    ["value", (a, b) => seriesOf(a).kind.localeCompare(seriesOf(b).kind) || size(b) - size(a)],
  ]);
  const sorted = cards.toSorted(orders.get(by) ?? (() => 0));
  // Moving a card would take the focus from it.
  if (all("[data-series]").some((card, at) => card !== sorted[at])) all(".cards")[0].append(...sorted);
  return sorted;
}

/**
 * A chart also answers to the ids of its former names.
 * @param {string} place
 * @returns {HTMLElement | undefined}
 */
function find(place) {
  return document.getElementById(place) ?? cards.find((card) => place && card.dataset.former?.split(" ").includes(place));
}

function showView() {
  const view = currentView();
  const place = find(view.place);
  if (search.value !== view.filter) search.value = view.filter;
  order.value = view.sort;
  filter(view.filter);
  showComparison(view, sort(view.sort));
  all(".card").forEach((card) => card.classList.toggle("target", card === place));
  showRun(cards.find((card) => card === place), view.run);
  const isLost = (/** @type {string} */ id) => id !== "" && !page.runs.some((run) => run.id === id);
  all("#lost")[0].hidden = !((view.place && !place) || [view.run, view.a, view.b].some(isLost));
}

/** Goes to where a link leads, and takes the keyboard there too. */
function arrive() {
  showView();
  const place = find(currentView().place);
  place?.closest("details")?.setAttribute("open", "");
  place?.scrollIntoView();
  if (place) all(".plots, select", place)[0]?.focus({ preventScroll: true });
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    hideTip();
    const card = document.activeElement?.closest("[data-series]");
    if (card) all(".plots", card)[0].focus();
    changeView(event.target === search ? { filter: "" } : { run: "" });
  }
}

function tellAge() {
  const days = Math.floor((Date.now() - Date.parse(all("header time")[0]?.getAttribute("datetime") ?? "")) / 864e5);
  Object.assign(all("#old")[0], { hidden: !(days > STALE_DAYS), textContent: `This page is stale: its latest run is ${days} days old.` });
}

search.addEventListener("input", () => changeView({ filter: search.value, place: "", run: "" }));
order.addEventListener("change", () => changeView({ sort: order.value }));
all("#theme")[0].addEventListener("click", switchTheme);
addEventListener("keydown", onKey);
addEventListener("viewchange", showView);
addEventListener("hashchange", arrive);
// A link to the view that is shown changes no address, but should still lead there.
addEventListener("click", ({ target }) => target instanceof Element && target.closest("a")?.href === location.href && arrive());
cards.forEach(watch);
offerRuns();
tellAge();
arrive();
