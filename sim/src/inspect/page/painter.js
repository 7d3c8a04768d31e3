/** @file Drawing a frame on the canvas. */

import { blend, channels, extent } from "./colours.js";
import { rounded, ticks } from "./format.js";

/** @import { Frame } from "./api.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Colouring } from "./colours.js" */
/** @import { Ground } from "./grounds.js" */
/** @import { Projection } from "./projection.js" */

/** @typedef {{frame: Frame, colours: Colouring, grounds: Ground[], projection: Projection}} Picture */
/** @typedef {{isCell: boolean, size: number}} Dot */
/** @typedef {{x: Float32Array, y: Float32Array, inks: string[], inkOf: (point: number) => number}} Marks On the canvas. */

const [GROUND, LINE, BOX, LABEL] = ["#0c0f15", "#ffffff0d", "#ffffff38", "#8b95a9"];
/** Up to so many points are drawn as shapes. More are written as pixels, which is far quicker. */
const MOST_SHAPES = 6000;
/** Up to so many matches get a ring each. */
const MOST_RINGS = 200;
/** How bright a point is that is not active, and one that the search does not find. */
const [INACTIVE, UNMATCHED] = [0.25, 0.2];
const BRIGHTNESSES = 12;

/** @type {ImageData | undefined} */
let blank;

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {Camera} camera */
export function paint(canvas, picture, camera) {
  const [{ frame, grounds, projection }, width, height] = [picture, canvas.clientWidth, canvas.clientHeight];
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  if (!context || !width || !height) return;
  const [wide, high] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  const dot = dotOf(picture, camera, width, height);
  const marks = marksOf(picture, camera, dot);
  const [order, matches] = [projection.order, frame.matches ?? []];

  const isBare = !grounds.length && !frame.network && !projection.solid;
  if (!isBare || order.length <= MOST_SHAPES)
    Object.assign(context, { fillStyle: GROUND }).fillRect(0, 0, width, height);
  grounds.forEach((ground) => paintGround(context, ground, camera));
  if (projection.solid) paintBox(context, projection.solid, camera);
  if (frame.network) paintEdges(context, frame, marks);
  // Matches are drawn again, on top and large enough to be seen.
  const largest = Math.min(Math.sqrt((width * height) / (matches.length || 1)) / 4, 6);
  /** @type {[number[], number][]} */
  const layers = [
    [order, dot.size],
    [matches, Math.max(dot.size, largest)],
  ];
  if (order.length > MOST_SHAPES) paintPixels(context, marks, layers, isBare);
  else layers.forEach(([points, size]) => paintShapes(context, marks, points, { ...dot, size }));

  const isArranged = frame.network !== null && !frame.bounds;
  if (!projection.solid && !isArranged)
    paintAxes(context, dot.isCell || grounds.some((it) => it.isCells) ? null : frame.bounds, camera, width, height);
  const rings = matches.length <= MOST_RINGS ? matches.map((point) => [marks.x[point], marks.y[point]]) : [];
  paintRings(context, rings, layers[1][1] * 0.7 + 3, "#f2c94c");
  if (projection.mark) paintRings(context, [onCanvas(projection.mark, camera)], dot.size * 0.7 + 6, "#fff");
}

/** @param {number[]} point @param {Camera} camera */
function onCanvas(point, { scale, shift }) {
  return [0, 1].map((axis) => point[axis] * scale[axis] + shift[axis]);
}

/**
 * Points that fill a grid become its cells, and others get a size that suits their spacing.
 * @param {Picture} picture @param {Camera} camera @param {number} width @param {number} height @returns {Dot}
 */
function dotOf({ frame: { one_in, sampled }, grounds, projection: { x, y, solid } }, { scale }, width, height) {
  const cell = Math.min(...scale.map(Math.abs));
  if (grounds.some((it) => it.isCells)) return { isCell: false, size: Math.max(cell * 0.7, 1) };
  const spans = [x, y].map((values) => extent(values).reduce((low, high) => high - low));
  const isOnGrid = [x, y].every((values) => values.every((value) => Number.isInteger(value - values[0])));
  // A heap of points in a few places is no grid, and painting each as a large cell would take minutes.
  const perCell = (sampled * one_in) / ((spans[0] + 1) * (spans[1] + 1));
  if (isOnGrid && x.length > 3 && perCell > 0.6 && perCell < 4) {
    return { isCell: true, size: Math.max(cell >= 6 ? cell * 0.86 : cell, cell * Math.sqrt(one_in), 1) };
  }
  const [wide, high] = [width, height].map((most, axis) =>
    Math.min(Math.max(spans[axis] * Math.abs(scale[axis]), 80), most),
  );
  const share = solid ? 0.6 : grounds.length ? 0.25 : 0.42;
  return { isCell: false, size: Math.min(Math.max(share * Math.sqrt((wide * high) / x.length), 1), 10) };
}

/** @param {Picture} picture @param {Camera} camera @param {Dot} dot @returns {Marks} */
function marksOf({ frame, colours: { colours, ofPoint, prevailing }, projection }, { scale, shift }, dot) {
  const light = new Float32Array(ofPoint.length).fill(frame.matches ? UNMATCHED : 1);
  projection.solid?.nearness.forEach((nearness, point) => (light[point] *= Math.min(0.1 + 1.15 * nearness, 1)));
  // Cells leave no gaps, so the colour of most of them is their ground, and must not drown the others.
  if (dot.isCell && !frame.matches) ofPoint.forEach((colour, point) => colour === prevailing && (light[point] = 0.3));
  frame.matches?.forEach((point) => (light[point] = 1));
  frame.inactive.forEach((point) => (light[point] *= INACTIVE));
  const inks = colours.flatMap((colour) =>
    Array.from({ length: BRIGHTNESSES }, (_, at) => blend([GROUND, colour], (at + 1) / BRIGHTNESSES)),
  );
  const [x, y] = [projection.x, projection.y].map((values, axis) =>
    new Float32Array(values).map((it) => it * scale[axis] + shift[axis]),
  );
  return { x, y, inks, inkOf: (point) => ofPoint[point] * BRIGHTNESSES + Math.ceil(light[point] * BRIGHTNESSES) - 1 };
}

/** @param {CanvasRenderingContext2D} context @param {Ground} ground @param {Camera} camera */
function paintGround(context, { image, bounds: [left, bottom, right, top] }, camera) {
  context.save();
  context.imageSmoothingEnabled = false;
  const [x, y] = onCanvas([left, bottom], camera);
  context.transform((right - left) * camera.scale[0], 0, 0, (top - bottom) * camera.scale[1], x, y);
  context.drawImage(image, 0, 0, 1, 1);
  context.restore();
}

/** Those of the selected node stand out. @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Marks} marks */
function paintEdges(context, frame, { x, y }) {
  const [edges, [markX, markY]] = [frame.network?.edges ?? [], frame.mark ?? []];
  const isMarked = (/** @type {number} */ point) =>
    Math.fround(markX) === Math.fround(frame.x[point]) && Math.fround(markY) === Math.fround(frame.y[point]);
  const opacity = Math.min(Math.max(14 / Math.sqrt(edges.length), 0.14), 0.45) / (frame.matches ? 2 : 1);
  for (const [some, strokeStyle] of /** @type {const} */ ([
    [edges, `rgb(170 179 197 / ${opacity})`],
    [edges.filter((edge) => edge.some(isMarked)), "#fff"],
  ])) {
    Object.assign(context, { strokeStyle, lineWidth: 1 });
    // One path of all would take far longer.
    for (const [from, to] of some) {
      context.beginPath();
      context.moveTo(x[from], y[from]);
      context.lineTo(x[to], y[to]);
      context.stroke();
    }
  }
}

/** @param {CanvasRenderingContext2D} context @param {NonNullable<Projection["solid"]>} solid @param {Camera} camera */
function paintBox(context, { corners, ends }, camera) {
  const [points, outline] = [corners.map((it) => onCanvas(it, camera)), new Path2D()];
  const middle = onCanvas([0, 0], camera);
  Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: LABEL, textAlign: "center" });
  ends.forEach(([low, high], axis) => {
    const sides = points.flatMap((point, bits) => (bits & (1 << axis) ? [] : [[point, points[bits | (1 << axis)]]]));
    for (const [from, to] of sides) {
      outline.moveTo(from[0], from[1]);
      outline.lineTo(to[0], to[1]);
    }
    // An axis is named beside its lowest side, and the upright one beside its leftmost.
    const halves = sides.map(([from, to]) => [0, 1].map((along) => (from[along] + to[along]) / 2));
    const [x, y] = halves.reduce((best, it) => ((axis === 1 ? it[0] < best[0] : it[1] > best[1]) ? it : best));
    const text = `${"xyz"[axis]} ${[low, high].map((end) => rounded(Math.abs(end) < (high - low) / 1e4 ? 0 : end, 3)).join(" to ")}`;
    context.fillText(
      text,
      x + Math.sign(x - middle[0]) * (context.measureText(text).width / 2 + 6),
      y + (axis === 1 ? 0 : 16),
    );
  });
  Object.assign(context, { strokeStyle: BOX, lineWidth: 1, textAlign: "start" }).stroke(outline);
}

/** @param {CanvasRenderingContext2D} context @param {number[][]} centres @param {number} radius @param {string} colour */
function paintRings(context, centres, radius, colour) {
  const rings = new Path2D();
  for (const [x, y] of centres) {
    rings.moveTo(x + radius, y);
    rings.arc(x, y, radius, 0, 2 * Math.PI);
  }
  Object.assign(context, { strokeStyle: GROUND, lineWidth: 4 }).stroke(rings);
  Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 }).stroke(rings);
}

/** @param {CanvasRenderingContext2D} context @param {Marks} marks @param {number[]} points @param {Dot} dot */
function paintShapes(context, { x, y, inks, inkOf }, points, { isCell, size }) {
  for (const point of points) {
    context.fillStyle = inks[inkOf(point)];
    context.beginPath();
    if (isCell) context.rect(x[point] - size / 2, y[point] - size / 2, size, size);
    else context.arc(x[point], y[point], size / 2, 0, 2 * Math.PI);
    context.fill();
  }
}

/**
 * @param {CanvasRenderingContext2D} context @param {Marks} marks @param {[number[], number][]} layers Points and their size.
 * @param {boolean} isBare Whether nothing lies beneath them.
 */
function paintPixels(context, { x, y, inks, inkOf }, layers, isBare) {
  const { width, height } = context.canvas;
  if (blank?.width !== width || blank.height !== height) blank = new ImageData(width, height);
  const image = isBare ? blank : context.getImageData(0, 0, width, height);
  const [pixels, packedInks, ratio] = [new Uint32Array(image.data.buffer), inks.map(packed), devicePixelRatio];
  if (isBare) pixels.fill(packed(GROUND));
  for (const [points, size] of layers) {
    const side = Math.ceil(size * ratio);
    for (const point of points) {
      const left = Math.round(x[point] * ratio - side / 2);
      const top = Math.round(y[point] * ratio - side / 2);
      const ink = packedInks[inkOf(point)];
      const right = Math.min(left + side, width);
      for (let row = Math.max(top, 0); row < Math.min(top + side, height); row++) {
        for (let column = Math.max(left, 0); column < right; column++) pixels[row * width + column] = ink;
      }
    }
  }
  context.putImageData(image, 0, 0);
}

/** A colour as one pixel of an image. @param {string} colour */
function packed(colour) {
  return new Uint32Array(Uint8Array.of(...channels(colour), 255).buffer)[0];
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
