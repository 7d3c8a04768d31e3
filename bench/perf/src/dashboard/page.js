// The page's behaviour: the filter, the theme, and the run under the pointer.

/**
 * @typedef {object} Page
 * @property {[commit: string, subject: string, date: string][]} runs
 * @property {{left: number, width: number, top: number, height: number}} plot in fractions of a chart
 *
 * @typedef {object} Series
 * @property {number[]} runs positions in the page's runs
 * @property {number[]} values
 * @property {[low: number, high: number]} span
 * @property {string} unit
 */

/** @type {Page} */
const page = JSON.parse(document.body.dataset.page ?? "");

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} tag
 * @param {string} text
 * @returns {HTMLElement}
 */
function element(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/**
 * Shows what holds every word of the query, and the sections that have any of it.
 * @param {string} query
 */
function filter(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of all("[data-terms]")) {
    const terms = (item.dataset.terms ?? "").toLowerCase();
    item.hidden = !words.every((word) => terms.includes(word));
  }
  for (const section of all("section")) {
    section.hidden = words.length > 0 && all("[data-terms]:not([hidden])", section).length === 0;
  }
  all("details").forEach((folded) => folded.toggleAttribute("open", words.length > 0));
  all("#nothing")[0].hidden = all("section:not([hidden])").length > 0;
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

const [tip] = all("#tip");
const cursor = Object.assign(element("div"), { className: "cursor" });

/**
 * @param {HTMLElement} plots
 * @param {Series} series
 * @param {number} index
 */
function showRun(plots, series, index) {
  const [commit, subject, date] = page.runs[series.runs[index]];
  const [value, [low, high]] = [series.values[index], series.span];
  const figure = value.toLocaleString("en", { maximumSignificantDigits: 4 });
  tip.replaceChildren(
    element("strong", `${figure} ${series.unit}`),
    element("code", commit),
    element("p", subject),
    element("small", `#${index} · ${date}`),
  );
  tip.hidden = false;

  const chart = all("svg", plots)[0].getBoundingClientRect();
  const depth = Math.min(Math.max((high - value) / (high - low), 0), 1);
  const x = chart.width * (page.plot.left + (page.plot.width * (index + 0.5)) / series.runs.length);
  const y = chart.height * (page.plot.top + page.plot.height * depth);
  const bottom = all("svg", plots).at(-1)?.getBoundingClientRect().bottom ?? chart.bottom;
  cursor.style.cssText = `left: ${x}px; height: ${bottom - chart.top - 20}px; --y: ${y}px`;
  plots.append(cursor);

  const fitsRight = chart.left + x + 16 + tip.offsetWidth < document.documentElement.clientWidth;
  tip.style.left = `${Math.max(4, chart.left + x + (fitsRight ? 14 : -14 - tip.offsetWidth))}px`;
  tip.style.top = `${Math.max(4, Math.min(chart.top + y + 12, innerHeight - tip.offsetHeight - 4))}px`;
}

function hideRun() {
  tip.hidden = true;
  cursor.remove();
}

/**
 * Lets the pointer and the arrow keys choose a run. The series is read when it is first needed.
 * @param {HTMLElement} plots
 */
function watch(plots) {
  /** @type {Series | undefined} */
  let known;
  let index = Infinity;
  /** @param {(count: number) => number} wanted */
  const choose = (wanted) => {
    const series = (known ??= /** @type {Series} */ (JSON.parse(plots.dataset.series ?? "")));
    index = Math.min(Math.max(wanted(series.runs.length), 0), series.runs.length - 1);
    showRun(plots, series, index);
  };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    const box = plots.getBoundingClientRect();
    const share = ((event.clientX - box.left) / box.width - page.plot.left) / page.plot.width;
    choose((count) => Math.floor(share * count));
  };
  plots.addEventListener("pointermove", follow);
  plots.addEventListener("pointerdown", follow);
  plots.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) choose(() => index + move);
  });
  plots.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hideRun());
  plots.addEventListener("blur", hideRun);
}

const query = /** @type {HTMLInputElement} */ (all("#filter")[0]);
query.addEventListener("input", () => filter(query.value));
all("#theme")[0].addEventListener("click", switchTheme);
all(".plots").forEach(watch);
addEventListener("scroll", hideRun, { passive: true });
