/** @file Drawing a frame on the canvas. */

import { blend, channels, extent } from "./colours.js";
import { rounded, ticks } from "./format.js";

/** @import { Colouring } from "./colours.js" */
/** @import { Frame } from "./world.js" */

/**
 * A point `x` of the world lies at `x * scale[0] + shift[0]` CSS pixels from the left, and so on.
 * @typedef {{scale: number[], shift: number[]}} Camera
 */

const [GROUND, LINE, BOX, LABEL] = ["#0c0f15", "#ffffff0d", "#ffffff38", "#8b95a9"];
/** Up to so many points are drawn as shapes. More are written as pixels, which is far quicker. */
const MOST_SHAPES = 3000;
const INACTIVE_OPACITY = 0.25;

/** @type {ImageData | undefined} */
let image;

/** @param {HTMLCanvasElement} canvas @param {Frame} frame @param {Colouring} colouring @param {Camera} camera */
export function paint(canvas, frame, colouring, camera) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = canvas.getContext("2d", { alpha: false });
  if (!context || !width || !height) return;
  const [wide, high] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  const dot = dotOf(frame, camera, width, height);
  // Cells leave no gaps, so the colour of most of them is their ground, and must not drown the others.
  const colours = colouring.colours.map((colour, at) =>
    dot.isCell && at === colouring.prevailing ? blend([GROUND, colour], 0.3) : colour,
  );
  if (frame.x.length > MOST_SHAPES) paintPixels(context, frame, { ...colouring, colours }, camera, dot.size);
  else paintShapes(context, frame, { ...colouring, colours }, camera, dot);
  paintAxes(context, dot.isCell ? null : frame.bounds, camera, width, height);
  if (frame.mark) {
    const [x, y] = frame.mark.map((value, axis) => value * camera.scale[axis] + camera.shift[axis]);
    const ring = new Path2D();
    ring.arc(x, y, dot.size * 0.7 + 6, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: GROUND, lineWidth: 5 }).stroke(ring);
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 2 }).stroke(ring);
  }
}

/**
 * Points that fill a grid become its cells, and others get a size that suits their spacing.
 * @param {Frame} frame @param {Camera} camera @param {number} width @param {number} height
 */
function dotOf({ x, y, one_in }, { scale }, width, height) {
  const spans = [x, y].map((values) => extent(values).reduce((low, high) => high - low));
  const isOnGrid = [x, y].every((values) => values.every((value) => Number.isInteger(value - values[0])));
  // A heap of points in a few places is no grid, and painting each as a large cell would take minutes.
  const perCell = (x.length * one_in) / ((spans[0] + 1) * (spans[1] + 1));
  if (isOnGrid && x.length > 3 && perCell > 0.6 && perCell < 4) {
    const cell = Math.min(...scale.map(Math.abs));
    return { isCell: true, size: Math.max(cell >= 6 ? cell * 0.86 : cell, cell * Math.sqrt(one_in), 1) };
  }
  const [wide, high] = [width, height].map((most, axis) =>
    Math.min(Math.max(spans[axis] * Math.abs(scale[axis]), 80), most),
  );
  return { isCell: false, size: Math.min(Math.max(0.42 * Math.sqrt((wide * high) / x.length), 1), 10) };
}

/**
 * @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Colouring} colouring
 * @param {Camera} camera @param {{isCell: boolean, size: number}} dot
 */
function paintShapes(context, frame, { colours, ofPoint, layers }, { scale, shift }, { isCell, size }) {
  const inactive = new Set(frame.inactive);
  Object.assign(context, { fillStyle: GROUND }).fillRect(0, 0, context.canvas.clientWidth, context.canvas.clientHeight);
  for (const point of layers.flat()) {
    const [x, y] = [frame.x[point] * scale[0] + shift[0], frame.y[point] * scale[1] + shift[1]];
    context.fillStyle = colours[ofPoint[point]];
    context.globalAlpha = inactive.has(point) ? INACTIVE_OPACITY : 1;
    context.beginPath();
    if (isCell) context.rect(x - size / 2, y - size / 2, size, size);
    else context.arc(x, y, size / 2, 0, 2 * Math.PI);
    context.fill();
  }
  context.globalAlpha = 1;
}

/**
 * @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Colouring} colouring
 * @param {Camera} camera @param {number} size
 */
function paintPixels(context, { x, y, inactive }, { colours, ofPoint, layers }, { scale, shift }, size) {
  const { width, height } = context.canvas;
  if (image?.width !== width || image.height !== height) image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer).fill(packed(GROUND, 1));
  const inks = [1, INACTIVE_OPACITY].map((opacity) => colours.map((colour) => packed(colour, opacity)));
  const isInactive = new Uint8Array(x.length);
  inactive.forEach((point) => (isInactive[point] = 1));
  const side = Math.ceil(size * devicePixelRatio);
  const [perX, perY] = scale.map((it) => it * devicePixelRatio);
  const [fromX, fromY] = shift.map((it) => it * devicePixelRatio - side / 2);
  for (const layer of layers) {
    for (const point of layer) {
      const left = Math.round(x[point] * perX + fromX);
      const top = Math.round(y[point] * perY + fromY);
      const ink = inks[isInactive[point]][ofPoint[point]];
      const right = Math.min(left + side, width);
      for (let row = Math.max(top, 0); row < Math.min(top + side, height); row++) {
        for (let column = Math.max(left, 0); column < right; column++) pixels[row * width + column] = ink;
      }
    }
  }
  context.putImageData(image, 0, 0);
}

/** A colour over the ground, as one pixel of an image. @param {string} colour @param {number} opacity */
function packed(colour, opacity) {
  return new Uint32Array(Uint8Array.of(...channels(blend([GROUND, colour], opacity)), 255).buffer)[0];
}

/**
 * @param {CanvasRenderingContext2D} context @param {number[] | null} bounds @param {Camera} camera
 * @param {number} width @param {number} height
 */
function paintAxes(context, bounds, { scale, shift }, width, height) {
  const onScreen = (/** @type {number} */ value, /** @type {number} */ axis) =>
    Math.round(value * scale[axis] + shift[axis]);
  Object.assign(context, { font: "10px system-ui, sans-serif", strokeStyle: GROUND, lineWidth: 3, lineJoin: "round" });
  [width, height].forEach((size, axis) => {
    const [low, high] = extent([0, size].map((pixel) => (pixel - shift[axis]) / scale[axis]));
    for (const tick of ticks(low, high, size / 90)) {
      const at = onScreen(tick, axis);
      context.fillStyle = LINE;
      if (axis === 0) context.fillRect(at, 0, 1, height);
      else context.fillRect(0, at, width, 1);
      const [text, x, y] = [rounded(tick, 8), axis === 0 ? at + 4 : 5, axis === 0 ? height - 5 : at - 4];
      if (axis === 0 ? at < 40 || at > width - 30 : at < 14 || at > height - 20) continue;
      context.fillStyle = LABEL;
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  });
  if (!bounds) return;
  const [left, bottom, right, top] = bounds.map((value, at) => onScreen(value, at % 2) + 0.5);
  Object.assign(context, { strokeStyle: BOX, lineWidth: 1 }).strokeRect(left, top, right - left, bottom - top);
}
