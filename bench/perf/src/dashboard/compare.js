// Any two runs side by side, by benchmark and by system. They may be of different machines.

import { all, cards, changeView, duration, element, figure, link, page, seriesOf } from "./common.js";

/**
 * @typedef {object} Result
 * @property {HTMLElement} card
 * @property {import("./common.js").Series} series
 * @property {number} index
 */

const choices = /** @type {HTMLSelectElement[]} */ (all("#compare select"));

/**
 * By benchmark.
 * @param {string} id
 * @returns {Map<string, Result>}
 */
function resultsOf(id) {
  const position = page.runs.findIndex((run) => run.id === id);
  const results = cards.map((card) => ({ card, series: seriesOf(card), index: seriesOf(card).runs.indexOf(position) }));
  const present = results.filter(({ index }) => index >= 0);
  return new Map(present.map((it) => [JSON.stringify([it.series.name, it.series.kind, it.series.higherIsBetter]), it]));
}

/**
 * @param {string} name
 * @returns {HTMLElement} that may be broken after its separators
 */
function breakable(name) {
  return element("span", ...name.split(/(?<=[/_:.=])/).flatMap((part) => [part, element("wbr")]));
}

/**
 * @param {Node} name
 * @param {(number | undefined)[]} values
 * @param {(value: number) => string} shown
 * @param {boolean} higherIsBetter
 * @returns {HTMLElement}
 */
function tableRow(name, [a, b], shown, higherIsBetter) {
  const percent = a === undefined || b === undefined ? NaN : a === b ? 0 : (100 * (b - a)) / Math.abs(a);
  const tone = Math.abs(percent) >= Number(all("#compare")[0].dataset.threshold) ? (percent > 0 === higherIsBetter ? ".better" : ".worse") : "";
  const digits = { signDisplay: /** @type {const} */ ("exceptZero"), minimumFractionDigits: 1, maximumFractionDigits: 1 };
  const change = Number.isFinite(percent) ? `${percent.toLocaleString("en", digits)}%` : "";
  const cells = [a, b].map((value) => element("td", value === undefined ? "none" : shown(value)));
  return element("tr", element("th", name), ...cells, element(`td${tone}`, change));
}

/**
 * A benchmark's rows, and how much worse it is in the second run.
 * @param {(Result | undefined)[]} results
 * @returns {{card: HTMLElement, worse: number, rows: HTMLElement}}
 */
function comparison(results) {
  const { card, series } = /** @type {Result} */ (results[1] ?? results[0]);
  const values = results.map((it) => it && (it.series.values[it.index] * it.series.scale) / series.scale);
  const times = results.map((it) => new Map(it?.series.systems.map(([name, each]) => [name, each[it.index] ?? undefined])));
  const names = [...new Set(times.flatMap((each) => [...each.keys()]))].filter((name) => times.some((each) => each.get(name) !== undefined));
  const added = (/** @type {string} */ name) => (times[1].get(name) ?? 0) - (times[0].get(name) ?? 0);
  names.sort((a, b) => added(b) - added(a));
  const rows = element(
    "tbody",
    tableRow(link(`#${card.id}`, breakable(series.name)), values, (value) => figure(value, series.unit), series.higherIsBetter),
    ...names.map((name) => tableRow(breakable(name), times.map((each) => each.get(name)), duration, false)),
  );
  const ratio = Math.log((values[1] ?? NaN) / (values[0] ?? NaN)) || 0;
  return { card, worse: series.higherIsBetter ? -ratio : ratio, rows };
}

/**
 * @param {import("./common.js").View} view
 * @param {HTMLElement[]} sorted the cards in their order on the page
 */
export function showComparison({ a, b, sort }, sorted) {
  const [table] = all("#compare table");
  if (!table) return;
  [choices[0].value, choices[1].value] = [a, b];
  all("tbody", table).forEach((rows) => rows.remove());
  table.hidden = !choices.every((choice) => choice.value);
  if (table.hidden) return;
  const sides = [a, b].map(resultsOf);
  const benchmarks = [...new Set(sides.flatMap((side) => [...side.keys()]))];
  const compared = benchmarks.map((name) => comparison(sides.map((side) => side.get(name))));
  compared.sort((x, y) => (sort ? sorted.indexOf(x.card) - sorted.indexOf(y.card) : y.worse - x.worse));
  table.append(...compared.filter(({ card }) => !card.hidden).map(({ rows }) => rows));
}

export function offerRuns() {
  const hasMachines = page.runs.some((run) => run.machine !== page.runs[0].machine);
  for (const choice of choices) {
    for (const { id, short, subject, date, machine } of page.runs.toReversed()) {
      choice.add(new Option([date, short, hasMachines && machine, subject.slice(0, 60)].filter(Boolean).join(" · "), id));
    }
    choice.addEventListener("change", () => changeView({ place: "compare", run: "", [choice.name]: choice.value }));
  }
}
