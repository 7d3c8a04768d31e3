/** @file Which part of the picture is in sight, and moving about in it. */

import { recalledNumbers, remember } from "./address.js";
import { extent } from "./colours.js";
import { byId } from "./dom.js";
import { options } from "./options.js";

/**
 * A point `x` of the picture lies at `x * scale[0] + shift[0]` CSS pixels from the left, and so on.
 * @typedef {{scale: number[], shift: number[]}} Camera
 */

/** In pixels: the space around a fitted picture, what counts as a drag, and the drag that turns by a radian. */
const [PADDING, SLOP, RADIAN] = [36, 4, 150];
const FIRST_TURN = [0.5, 0.35];

export const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
export const view = {
  /** The middle's x and y and their scales, once the user has moved. Until then the whole box is in sight. */
  own: recalledNumbers("view", 4),
  /** Left, bottom, right and top. @type {number[]} */
  box: [],
  /** In 3D: around the upright axis, and then around the level one. */
  turn: recalledNumbers("turn", 2) ?? FIRST_TURN,
};
if (view.own?.slice(2).some((scale) => !isUsable(scale))) view.own = null;

/** @param {number} scale */
function isUsable(scale) {
  return Math.abs(Math.log10(Math.abs(scale))) <= 30;
}

function sizes() {
  return [canvas.clientWidth, canvas.clientHeight];
}

function fitted() {
  const [[left = -1, bottom = -1, right = 1, top = 1], { isEven, isYDown, query }] = [view.box, options()];
  const padding = query.z ? 0 : Math.min(PADDING, canvas.clientHeight / 15);
  const fits = [right - left, top - bottom].map((span, axis) => Math.max(sizes()[axis] - 2 * padding, 1) / (span || 2));
  const [wide, high] = isEven || query.z ? fits.map(() => Math.min(...fits)) : fits;
  return [(left + right) / 2, (bottom + top) / 2, wide, isYDown ? high : -high];
}

/** @returns {Camera} */
export function camera() {
  const [x, y, ...scale] = view.own ?? fitted();
  return { scale, shift: [x, y].map((middle, axis) => sizes()[axis] / 2 - middle * scale[axis]) };
}

/** @param {number} margin The share of the canvas that is added on each side. */
export function windowInSight(margin) {
  const { scale, shift } = camera();
  const [[left, right], [bottom, top]] = sizes().map((size, axis) =>
    extent([-margin * size, (1 + margin) * size].map((pixel) => (pixel - shift[axis]) / scale[axis])),
  );
  return { left, right, bottom, top };
}

export function showEverything() {
  remember("view", (view.own = null));
}

/** @param {Camera} camera */
function moveTo({ scale, shift }) {
  remember("view", (view.own = [...sizes().map((size, axis) => (size / 2 - shift[axis]) / scale[axis]), ...scale]));
}

/**
 * The wheel zooms, and a drag pans. In 3D it turns instead, unless Shift is held.
 * @param {() => void} moved @param {(left: number, top: number) => void} clicked
 */
export function startCamera(moved, clicked) {
  /** @param {WheelEvent} event */
  const zoom = (event) => {
    event.preventDefault();
    const [before, factor] = [
      camera(),
      Math.exp(-event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.002 : 0.06)),
    ];
    const scale = before.scale.map((it) => it * factor);
    if (!scale.every(isUsable)) return;
    moveTo({ scale, shift: [event.offsetX, event.offsetY].map((at, axis) => at + (before.shift[axis] - at) * factor) });
    moved();
  };
  canvas.addEventListener("wheel", zoom, { passive: false });

  let isDrag = false;
  canvas.onpointerdown = (start) => {
    const [{ scale, shift }, [around, over]] = [camera(), view.turn];
    isDrag = false;
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = (event) => {
      const way = [event.clientX - start.clientX, event.clientY - start.clientY];
      isDrag ||= Math.hypot(...way) > SLOP;
      if (!isDrag) return;
      if (options().query.z && !start.shiftKey) {
        const tilt = Math.min(Math.max(over + way[1] / RADIAN, -Math.PI / 2), Math.PI / 2);
        remember("turn", (view.turn = [around + way[0] / RADIAN, tilt]));
      } else {
        moveTo({ scale, shift: shift.map((from, axis) => from + way[axis]) });
      }
      moved();
    };
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
  };
  canvas.onclick = (event) => void (isDrag || event.detail > 1 || clicked(event.offsetX, event.offsetY));
}
