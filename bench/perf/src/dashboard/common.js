// The page's data, its address, and helpers. The files of the script are joined into one, so their names differ.

/**
 * @typedef {object} Run
 * @property {string} id
 * @property {string} commit in full
 * @property {string} short
 * @property {string | null} address of the commit on the web
 * @property {string} subject
 * @property {string} date
 * @property {string} machine
 *
 * @typedef {object} Page
 * @property {Run[]} runs
 * @property {{left: number, width: number, top: number, height: number}} plot in fractions of a chart
 *
 * @typedef {object} Series
 * @property {string} name
 * @property {string} kind of its unit
 * @property {boolean} higherIsBetter
 * @property {number[]} runs positions in the page's runs
 * @property {number[]} values
 * @property {[low: number, high: number]} span
 * @property {number} scale of the unit
 * @property {string} unit
 * @property {number | null} lastChange a position in the page's runs
 * @property {[name: string, seconds: (number | null)[]][]} systems
 *
 * @typedef {object} View All that a link holds, as `#place?run=…&filter=…`.
 * @property {string} place the id of a chart or a section
 * @property {string} run the one that the chart shows in full
 * @property {string} filter
 * @property {string} sort
 * @property {string} a the first of two runs to compare
 * @property {string} b
 */

/** @type {Page} */
export const page = JSON.parse(document.body.dataset.page ?? "");

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** In the order of the page as it was written, which is the worst first. */
export const cards = all("[data-series]");

/** @type {Map<HTMLElement, Series>} */
const parsed = new Map();

/**
 * It is read when it is first needed.
 * @param {HTMLElement} card
 * @returns {Series}
 */
export function seriesOf(card) {
  const series = parsed.get(card) ?? JSON.parse(card.dataset.series ?? "");
  parsed.set(card, series);
  return series;
}

/**
 * @param {string} name a tag, and perhaps classes, as in `span.chip`
 * @param {(string | Node)[]} children
 * @returns {HTMLElement}
 */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = Object.assign(document.createElement(tag), { className: classes.join(" ") });
  made.append(...children);
  return made;
}

/**
 * @param {string} href
 * @param {string | Node} content
 * @returns {HTMLElement}
 */
export function link(href, content) {
  return Object.assign(element("a", content), { href });
}

/**
 * @param {number} value
 * @param {string} unit
 * @returns {string}
 */
export function figure(value, unit) {
  return `${value.toLocaleString("en", { maximumSignificantDigits: 4 })} ${unit}`.trim();
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function duration(seconds) {
  const power = Math.min(Math.max(Math.ceil(-Math.log10(Math.abs(seconds) || 1) / 3), 0), 3);
  return figure(seconds * 1000 ** power, ["s", "ms", "µs", "ns"][power]);
}

/**
 * Whether a text holds every word of a query.
 * @param {string} text
 * @param {string} query
 * @returns {boolean}
 */
export function holds(text, query) {
  const lower = text.toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => lower.includes(word));
}

/** @returns {View} */
export function currentView() {
  const [place, ...query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query.join("?"));
  const [run, filter, sort, a, b] = ["run", "filter", "sort", "a", "b"].map((name) => given.get(name) ?? "");
  return { place, run, filter, sort, a, b };
}

/**
 * @param {Partial<View>} change
 * @returns {string}
 */
export function addressWith(change) {
  const { place, ...rest } = { ...currentView(), ...change };
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  return `#${place}${query && "?"}${query}`;
}

/**
 * Changes the view where it is, and the address with it.
 * @param {Partial<View>} change
 */
export function changeView(change) {
  history.replaceState(null, "", addressWith(change));
  dispatchEvent(new Event("viewchange"));
}
