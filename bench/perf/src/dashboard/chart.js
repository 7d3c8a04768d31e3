// A chart's runs: the one under the pointer or the arrow keys, and the one that is shown in full.

import { addressWith, all, changeView, currentView, duration, element, figure, link, page, seriesOf } from "./common.js";

const [tip] = all("#tip");
const cursor = element("div.cursor");
const details = element("div.run");

/**
 * @param {HTMLElement} card
 * @param {number} index
 */
function showTip(card, index) {
  const [series, [plots]] = [seriesOf(card), all(".plots", card)];
  const { short, subject, date } = page.runs[series.runs[index]];
  const [value, [low, high]] = [series.values[index], series.span];
  tip.replaceChildren(
    element("strong", figure(value, series.unit)),
    element("code", short),
    element("p", subject),
    element("small", `#${index} · ${date}${value < low || value > high ? " · off the scale" : ""}`),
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
  tip.style.left = `${scrollX + Math.max(4, chart.left + x + (fitsRight ? 14 : -14 - tip.offsetWidth))}px`;
  tip.style.top = `${scrollY + Math.max(4, Math.min(chart.top + y + 12, innerHeight - tip.offsetHeight - 4))}px`;
}

export function hideTip() {
  tip.hidden = true;
  cursor.remove();
}

/**
 * Shows a run below its chart, with every system, or shows none.
 * @param {HTMLElement | undefined} card
 * @param {string} id
 */
export function showRun(card, id) {
  const series = card && seriesOf(card);
  const index = series?.runs.findIndex((position) => page.runs[position].id === id) ?? -1;
  if (!card || !series || index < 0) return details.remove();

  const [before, run, latest] = [index - 1, index, series.runs.length - 1].map((at) => page.runs[series.runs[at]]);
  const commit = element("code", run.commit);
  const times = series.systems.flatMap(([name, { [index]: time }]) => (time === null ? [] : [{ name, time }]));
  times.sort((a, b) => b.time - a.time);
  const close = element("button", "Close");
  close.addEventListener("click", () => {
    all(".plots", card)[0].focus();
    changeView({ run: "" });
  });
  /** @type {(a: string, b: string, words: string) => HTMLElement} */
  const compare = (a, b, words) => link(addressWith({ place: "compare", run: "", a, b }), words);
  details.replaceChildren(
    element("p", element("strong", figure(series.values[index], series.unit)), ` on ${run.date}`),
    element("p", run.address ? link(run.address, commit) : commit, ` ${run.subject}`),
    element("ul", ...times.map(({ name, time }) => element("li", element("span", name), duration(time)))),
    element(
      "p.actions",
      ...(before ? [compare(before.id, id, "Compare with the run before")] : []),
      ...(latest === run ? [] : [compare(id, latest.id, "Compare with the latest")]),
      close,
    ),
  );
  all(".plots", card)[0].after(details);
}

/**
 * Lets the pointer and the keys choose a run.
 * @param {HTMLElement} card
 */
export function watch(card) {
  const [plots] = all(".plots", card);
  let index = Infinity;
  /** @param {number} wanted */
  const choose = (wanted) => {
    index = Math.min(Math.max(wanted, 0), seriesOf(card).runs.length - 1);
    showTip(card, index);
  };
  /** @param {MouseEvent} event */
  const follow = (event) => {
    const box = plots.getBoundingClientRect();
    const share = ((event.clientX - box.left) / box.width - page.plot.left) / page.plot.width;
    choose(Math.floor(share * seriesOf(card).runs.length));
  };
  const open = () => changeView({ place: card.id, run: page.runs[seriesOf(card).runs[index]].id });
  plots.addEventListener("focus", () => {
    const opened = card.contains(details) ? seriesOf(card).runs.findIndex((at) => page.runs[at].id === currentView().run) : -1;
    if (opened >= 0) index = opened;
  });
  plots.addEventListener("pointermove", follow);
  plots.addEventListener("click", (event) => {
    follow(event);
    open();
  });
  plots.addEventListener("keydown", (event) => {
    const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity, Enter: 0 };
    const move = moves[/** @type {keyof moves} */ (event.key)];
    if (move === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    choose(Number.isFinite(move) ? index + move : move);
    if (event.key === "Enter") open();
  });
  plots.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hideTip());
  plots.addEventListener("blur", hideTip);
}
