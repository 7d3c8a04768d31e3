/** @file A small plot of each metric, with the curves of earlier runs behind it. */

import { get } from "./api.js";
import { PALETTE, extent } from "./colours.js";
import { byId, fill, make, say, svg } from "./dom.js";
import { grouped, rounded } from "./format.js";
import { showRuns } from "./runs.js";
import { busyRest, follower, on, store } from "./store.js";

/** @import { Run } from "./api.js" */
/** @typedef {[step: number, value: number | null][]} Points */
/** @typedef {{name: string, points: Points}} Metric */
/** @typedef {{number: number, points: Points}} Curve */

export function startPlots() {
  /** @type {ReturnType<typeof plot>[]} */
  let plots = [];
  /** @type {{run: Run, metrics: Metric[]}[]} */
  let earlier = [];
  let [known, areRunsStale] = [0, true];
  const load = async () => {
    if (areRunsStale) {
      [known, areRunsStale] = [store.state.earlier_runs, false];
      earlier = known ? await get("runs") : [];
      showRuns(known ? [...earlier.map(({ run }) => run), (await get("settings")).run] : []);
    }
    /** @type {Metric[]} */
    const metrics = await get("metrics");
    if (plots.length !== metrics.length || plots.some(({ name }, at) => name !== metrics[at].name)) {
      plots = metrics.map(({ name }, at) => plot(name, PALETTE[at % PALETTE.length]));
      fill(byId("plots"), ...plots.map(({ element }) => element));
    }
    metrics.forEach(({ name, points }, at) => {
      const curves = earlier.map(({ run, metrics }) => ({
        number: run.number,
        points: metrics.find((it) => it.name === name)?.points ?? [],
      }));
      plots[at].show(
        points,
        curves.filter((curve) => curve.points.length),
      );
    });
  };
  on("change", () => (areRunsStale = true));
  const refresh = follower("plots", load, () => (store.state.busy ? Math.max(busyRest(5000), 500) : 200));
  on("state", () => {
    if (known === store.state.earlier_runs) return;
    areRunsStale = true;
    refresh.now();
  });
}

/** @param {string} name @param {string} colour */
function plot(name, colour) {
  const [value, top, bottom, first, last] = ["value", "top", "bottom", "first", "last"].map((className) =>
    make("span", className),
  );
  const [area, line] = [svg("path", { class: "area", fill: colour }), svg("path", { class: "line", stroke: colour })];
  const [dot, behind, numbers] = [
    svg("path", { class: "dot", stroke: colour }),
    svg("g", { stroke: colour }),
    make("div", "numbers"),
  ];
  const picture = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name },
    behind,
    area,
    line,
    dot,
  );
  const caption = make("figcaption", {}, make("span", { className: "name", title: name }, name), value);
  const element = make("figure", {}, caption, top, bottom, picture, numbers, first, last);
  /** @type {Points} */
  let points = [];
  /** @type {Curve[]} */
  let earlier = [];
  /** How far across it the pointer is. @type {number | null} */
  let pointer = null;

  function draw() {
    if (!points.length) return;
    const all = [points, ...earlier.map((it) => it.points)].flat();
    const [[start, end], [low, high]] = [0, 1].map((axis) => extent(all.map((point) => point[axis])));
    const across = (/** @type {number} */ step) => (end > start ? (100 * (step - start)) / (end - start) : 0);
    const down = (/** @type {number} */ value) => (high > low ? (100 * (high - value)) / (high - low) : 50);
    const place = (/** @type {number} */ step, /** @type {number} */ value) =>
      `${across(step).toFixed(2)} ${down(value).toFixed(2)}`;
    const path = (/** @type {Points} */ curve) =>
      curve
        .map(([step, value], at) =>
          value === null ? "" : `${(curve[at - 1]?.[1] ?? null) === null ? "M" : "L"}${place(step, value)}`,
        )
        .join("");
    line.setAttribute("d", path(points));
    area.setAttribute(
      "d",
      points.every(([, value]) => value !== null) ? `${path(points)}V100H${across(points[0][0])}z` : "",
    );
    fill(
      behind,
      ...earlier.map((it) => svg("path", { class: "line earlier", "data-run": it.number, d: path(it.points) })),
    );
    const ends = earlier.map(({ number, points }) => {
      const [step, value] = points.findLast(([, value]) => value !== null) ?? points[0];
      return { number, left: across(step), top: down(value ?? low) };
    });
    fill(numbers, ...runNumbers(ends));

    const pointed = (/** @type {Points} */ curve) =>
      curve.find(([step]) => across(step) >= 100 * (pointer ?? 2)) ?? curve[curve.length - 1];
    const text = (/** @type {number | null} */ reading) => (reading === null ? "no value" : rounded(reading));
    const [step, reading] = pointed(points);
    dot.setAttribute("d", reading === null ? "" : `M${place(step, reading)}h0`);
    say(value, `${text(reading)}${pointer === null ? "" : ` at step ${grouped(step)}`}`);
    element.title = earlier
      .map(({ number, points }) => `run ${number}: ${text(pointed(points)[1])} at step ${grouped(pointed(points)[0])}`)
      .join("\n");
    // Ends that lie close together need more digits to differ.
    const digits = Math.min(Math.max(Math.ceil(Math.log10(Math.abs(high) / (high - low))) + 1 || 0, 3), 7);
    say(top, high > low ? rounded(high, digits) : "");
    say(bottom, high > low ? rounded(low, digits) : "");
    say(first, `step ${grouped(start)}`);
    say(last, end > start ? grouped(end) : "");
  }

  picture.onpointermove = ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    pointer = (clientX - left) / width;
    draw();
  };
  picture.onpointerleave = () => {
    pointer = null;
    draw();
  };
  /** @param {Points} latest @param {Curve[]} curves */
  const show = (latest, curves) => {
    [points, earlier] = [latest, curves];
    draw();
  };
  return { name, element, show };
}

/** Each stands at the end of its curve, or above one that is there already. @param {{number: number, left: number, top: number}[]} ends */
function runNumbers(ends) {
  const lowestFirst = ends.toSorted((a, b) => b.top - a.top);
  return lowestFirst.map((end, at) => {
    const below = lowestFirst.slice(0, at).filter((it) => Math.abs(it.left - end.left) < 6);
    end.top = Math.min(end.top, ...below.map((it) => it.top - 13));
    const label = make("span", {}, String(end.number));
    label.dataset.run = String(end.number);
    Object.assign(label.style, { left: `${end.left}%`, top: `${end.top}%` });
    return label;
  });
}
