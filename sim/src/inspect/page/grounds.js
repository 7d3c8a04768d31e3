/** @file The images beneath the agents. A field is a hue that fades, so that several can lie on each other. */

import { get } from "./api.js";
import { blend, channels, rampEntry } from "./colours.js";

/** @typedef {{bounds: number[], width: number, height: number, low: number, high: number, shades: (number | null)[]}} Raster */
/** @typedef {{image: OffscreenCanvas, bounds: number[], isCells: boolean, legend: HTMLElement}} Ground */

const HUES = ["#3fbf6f", "#e0883a", "#b56be0", "#3fb6c9", "#e05a8a"];
const CELLS = ["#23663f", "#30271c", "#241c15"];
const [TOP_SHADE, STEPS] = [9999, 255];

/**
 * @param {string} field @param {number} nth Among the grounds that are shown.
 * @param {boolean} isCells Whether it is a number of entities. @param {object} query @returns {Promise<Ground | null>}
 */
export async function loadGround(field, nth, isCells, query) {
  /** @type {Raster} */
  const { bounds, width, height, low, high, shades } = await get("image", { field, ...query });
  if (!shades.length || low === null) return null;
  // The square root brings out what is faint.
  const hue = HUES[nth % HUES.length];
  const ink = (/** @type {number} */ share) =>
    isCells ? [...channels(blend(CELLS, share)), 255] : [...channels(hue), Math.round(230 * share)];
  const inks = new Uint32Array(
    Uint8Array.from(Array.from({ length: STEPS + 1 }, (_, at) => ink(at / STEPS)).flat()).buffer,
  );
  const [data, image] = [new ImageData(width, height), new OffscreenCanvas(width, height)];
  const pixels = new Uint32Array(data.data.buffer);
  shades.forEach(
    (shade, at) => (pixels[at] = shade === null ? 0 : inks[Math.round(STEPS * Math.sqrt(shade / TOP_SHADE))]),
  );
  image.getContext("2d")?.putImageData(data, 0, 0);
  const stops = [0, 0.25, 0.5, 0.75, 1].map((share) => {
    const [red, green, blue, opacity] = ink(share);
    return `rgb(${red} ${green} ${blue} / ${opacity / 255}) ${100 * share * share}%`;
  });
  return { image, bounds, isCells, legend: rampEntry(stops, [low, high], "", field) };
}
