/** @file From a frame's values to colours, and the legend that explains them. */

import { make } from "./dom.js";
import { grouped, rounded } from "./format.js";

/** @import { Frame } from "./api.js" */

export const PALETTE = [
  "#5aa9ff",
  "#ff8a5b",
  "#46c79a",
  "#f2c94c",
  "#c792ea",
  "#ff6f9c",
  "#56d4e4",
  "#b3d65c",
  "#d9a679",
  "#8f9bff",
];
const RAMP = ["#4b3fa8", "#3578c9", "#22aaa8", "#6fd36a", "#f7e64a"];
const WHEEL = ["#ff7a66", "#e8c547", "#5fd38a", "#3cc6e0", "#7c8cff", "#e070d8", "#ff7a66"];
const NO_VALUE = "#69738a";
const SHADES = 64;
const MOST_IN_LEGEND = 6;

/**
 * @typedef {object} Colouring
 * @property {string[]} colours
 * @property {Uint8Array} ofPoint Positions among `colours`.
 * @property {number[][]} layers Points, in the order in which they are drawn.
 * @property {number} [prevailing] The colour that most points have, if they have several.
 * @property {(seen: number[]) => HTMLElement[]} legend It counts these points, of the sample.
 */

/**
 * @param {Frame} frame @param {string} field It is empty if the colour says which components an entity has.
 * @param {Map<string, number>} known The words seen so far, so that each keeps its colour. @returns {Colouring}
 */
export function colouring(frame, field, known) {
  return frame.words.length ? byWord(frame, field, known) : byNumber(frame, field.endsWith(":direction"));
}

/** @param {Frame} frame @param {string} field @param {Map<string, number>} known @returns {Colouring} */
function byWord({ words, colours: values, one_in }, field, known) {
  const ofPoint = new Uint8Array(values.length);
  /** @type {number[][]} */
  const layers = Array.from({ length: words.length + 1 }, () => []);
  values.forEach((value, point) => {
    ofPoint[point] = Math.min(value ?? words.length, words.length);
    layers[ofPoint[point]].push(point);
  });

  // Where colours must repeat, the commonest words get one each.
  const count = (/** @type {string} */ word) => layers[words.indexOf(word)].length;
  const inOrder = field ? words : words.toSorted();
  for (const word of words.length > PALETTE.length ? inOrder.toSorted((a, b) => count(b) - count(a)) : inOrder) {
    known.set(word, known.get(word) ?? known.size);
  }
  const colours = [...words.map((word) => PALETTE[(known.get(word) ?? 0) % PALETTE.length]), NO_VALUE];

  const labels = field ? words : withoutCommonParts(words);
  const present = words.map((_, at) => at).filter((at) => layers[at].length > 0);
  /** @param {number[]} seen */
  const legend = (seen) => {
    const counts = colours.map(() => 0);
    seen.forEach((point) => counts[ofPoint[point]]++);
    const entry = (/** @type {number} */ at) => {
      const swatch = make("span", "swatch");
      swatch.style.background = colours[at];
      const count =
        one_in === 1
          ? grouped(counts[at])
          : `about ${grouped(Number((counts[at] * one_in).toPrecision(counts[at] < 100 ? 1 : 2)))}`;
      return make(
        "div",
        "entry",
        swatch,
        make("span", { className: "word", title: words[at] }, labels[at]),
        (one_in === 1 || counts[at] > 0) && make("span", "note", count),
      );
    };
    const commonest = present.toSorted((a, b) => counts[b] - counts[a]).slice(0, MOST_IN_LEGEND);
    const entries = commonest.sort((a, b) => (known.get(words[a]) ?? 0) - (known.get(words[b]) ?? 0)).map(entry);
    return present.length > MOST_IN_LEGEND
      ? [...entries, make("div", "note", `and ${present.length - MOST_IN_LEGEND} more`)]
      : entries;
  };
  const prevailing = present.find((at) => present.length > 1 && layers[at].length > values.length / 2);
  // The rare ones lie on top, where they can be seen.
  const [without] = layers.splice(-1);
  return { colours, ofPoint, layers: [without, ...layers.sort((a, b) => b.length - a.length)], prevailing, legend };
}

/** @param {string[]} words Lists of components. */
function withoutCommonParts(words) {
  const lists = words.map((word) => word.split(" + "));
  const own = lists.map((list) => list.filter((part) => !lists.every((other) => other.includes(part))));
  return own.map((list, at) => list.join(" + ") || (words.length > 1 ? "the rest" : words[at]) || "no components");
}

/** @param {Frame} frame @param {boolean} isAngle @returns {Colouring} */
function byNumber({ colours: values }, isAngle) {
  const [low, high] = isAngle ? [-180, 180] : extent(values);
  const stops = isAngle ? WHEEL : RAMP;
  const colours = [...Array.from({ length: SHADES }, (_, shade) => blend(stops, shade / (SHADES - 1))), NO_VALUE];
  const ofPoint = new Uint8Array(values.length);
  /** @type {number[][]} */
  const layers = [[], []];
  values.forEach((value, point) => {
    ofPoint[point] =
      value === null ? SHADES : Math.round((SHADES - 1) * (high > low ? (value - low) / (high - low) : 0.5));
    layers[value === null ? 0 : 1].push(point);
  });
  return {
    colours,
    ofPoint,
    layers,
    legend: () => (layers[1].length ? [rampEntry(stops, [low, high], isAngle ? "°" : "")] : []),
  };
}

/** @param {string[]} stops @param {number[]} ends @param {string} unit @param {string} [name] */
export function rampEntry(stops, ends, unit, name) {
  const ramp = make("span", "ramp");
  ramp.style.background = `linear-gradient(to right, ${stops.join()})`;
  const [low, high] = ends.map((value) => make("span", "note", `${rounded(value, 3)}${unit}`));
  return make("div", "entry", name && make("span", "word", name), low, ramp, high);
}

/** The least and the greatest. @param {(number | null)[]} values */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null && value < low) low = value;
    if (value !== null && value > high) high = value;
  }
  return [low, high];
}

/** @param {string} colour */
export function channels(colour) {
  return [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
}

/** @param {string[]} stops @param {number} share */
export function blend(stops, share) {
  const position = share * (stops.length - 1);
  const at = Math.min(Math.floor(position), stops.length - 2);
  const [from, to] = [channels(stops[at]), channels(stops[at + 1])];
  const mixed = from.map((channel, which) => Math.round(channel + (to[which] - channel) * (position - at)));
  return `#${mixed.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}
