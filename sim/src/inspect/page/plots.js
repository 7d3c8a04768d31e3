/** @file A small plot of each metric. */

import { get } from "./api.js";
import { PALETTE, extent } from "./colours.js";
import { byId, fill, make, say, svg } from "./dom.js";
import { grouped, rounded } from "./format.js";
import { follower, store } from "./store.js";

/** @typedef {[step: number, value: number | null][]} Points */

export function startPlots() {
  /** @type {ReturnType<typeof plot>[]} */
  let plots = [];
  const load = async () => {
    /** @type {{name: string, points: Points}[]} */
    const metrics = await get("metrics");
    if (!plots.length) {
      plots = metrics.map(({ name }, at) => plot(name, PALETTE[at % PALETTE.length]));
      fill(byId("plots"), ...plots.map(({ element }) => element));
    }
    metrics.forEach(({ points }, at) => plots[at].show(points));
  };
  follower("plots", load, () => (store.state.busy ? 1000 : 200));
}

/** @param {string} name @param {string} colour */
function plot(name, colour) {
  const [value, top, bottom, first, last] = ["value", "top", "bottom", "first", "last"].map((className) =>
    make("span", className),
  );
  const [area, line] = [svg("path", { class: "area", fill: colour }), svg("path", { class: "line", stroke: colour })];
  const dot = svg("path", { class: "dot", stroke: colour });
  const picture = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name },
    area,
    line,
    dot,
  );
  const element = make(
    "figure",
    {},
    make("figcaption", {}, make("span", "name", name), value),
    top,
    bottom,
    picture,
    first,
    last,
  );
  /** @type {Points} */
  let points = [];
  /** How far across it the pointer is. @type {number | null} */
  let pointer = null;

  function draw() {
    if (!points.length) return;
    const [start, end] = [points[0][0], points[points.length - 1][0]];
    const [low, high] = extent(points.map(([, value]) => value));
    const across = (/** @type {number} */ step) => (end > start ? (100 * (step - start)) / (end - start) : 0);
    const place = (/** @type {number} */ step, /** @type {number} */ value) =>
      `${across(step).toFixed(2)} ${(high > low ? (100 * (high - value)) / (high - low) : 50).toFixed(2)}`;
    const pieces = points.map(([step, value], at) =>
      value === null ? "" : `${(points[at - 1]?.[1] ?? null) === null ? "M" : "L"}${place(step, value)}`,
    );
    line.setAttribute("d", pieces.join(""));
    area.setAttribute("d", pieces.every(Boolean) ? `${pieces.join("")}V100H0z` : "");

    const [step, reading] = points.find(([step]) => across(step) >= 100 * (pointer ?? 1)) ?? points[points.length - 1];
    dot.setAttribute("d", reading === null ? "" : `M${place(step, reading)}h0`);
    say(
      value,
      `${reading === null ? "no value" : rounded(reading)}${pointer === null ? "" : ` at step ${grouped(step)}`}`,
    );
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
  /** @param {Points} latest */
  const show = (latest) => {
    points = latest;
    draw();
  };
  return { element, show };
}
