/** @file Numbers and names for people. */

import { make } from "./dom.js";

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} count */
export function grouped(count) {
  return GROUPED.format(count);
}

/** @param {number} count @param {string} one @param {string} many */
export function counted(count, one, many) {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

/** @param {number} value @param {number} [digits] */
export function rounded(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) return value.toExponential(Math.min(digits - 1, 3));
  return size >= 1000 && (digits <= 4 || Number.isInteger(value))
    ? grouped(Math.round(value))
    : String(Number(value.toPrecision(digits)));
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds >= 1) return `${rounded(seconds, 3)} s`;
  return seconds >= 1e-3 ? `${rounded(seconds * 1e3, 3)} ms` : `${rounded(seconds * 1e6, 3)} µs`;
}

/** Round numbers from `low` to `high`, at most about `most`. @param {number} low @param {number} high @param {number} most */
export function ticks(low, high, most) {
  const least = (high - low) / Math.max(most, 1);
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * ([1, 2, 5].find((factor) => unit * factor >= least) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** Text in which backticks mark code, as in doc comments and the kernel's messages. @param {string} text */
export function prose(text) {
  const parts = text.replace(/\[(`[^`]*`)\](\([^)]*\))?/g, "$1").split(/`([^`]*)`/);
  return parts.map((part, at) => (at % 2 ? make("code", {}, part) : part));
}

/** The id of the entity that a reference's bits stand for. @param {number | string} bits */
export function idOf(bits) {
  return `${BigInt(bits) & 0xffffffffn}v${BigInt(bits) >> 32n}`;
}

/** @param {string} id */
export function bitsOf(id) {
  const [slot, generation] = id.split("v").map(BigInt);
  return String((generation << 32n) | slot);
}
