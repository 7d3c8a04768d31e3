/** @file The picture of the world: what it shows, and moving about in it. */

import { Refusal, get } from "./api.js";
import { colouring, extent } from "./colours.js";
import { byId, fill, iconButton, make, say } from "./dom.js";
import { counted, grouped } from "./format.js";
import { paint } from "./painter.js";
import { follower, on, select, store } from "./store.js";

/** @import { Colouring } from "./colours.js" */
/** @import { Camera } from "./painter.js" */

/**
 * @typedef {{one_in: number, bounds: number[] | null, mark: number[] | null, slots: number[], generations: number[],
 *   x: number[], y: number[], colours: (number | null)[], words: string[], inactive: number[]}} Frame
 * @typedef {{x: string | null, y: string | null, colour: string | null, relative: boolean, y_down: boolean}} Suggestion
 * @typedef {{numbers: string[], colours: string[], has_hierarchy: boolean, suggested: Suggestion}} Fields
 */

/** The most points: at rest, while playing, and while playing takes all the time there is. */
const LIMITS = { resting: 260_000, playing: 50_000, busy: 20_000 };
/** In pixels: the space around a fitted picture, how near a click must be, and what counts as a drag. */
const [PADDING, REACH, SLOP] = [36, 14, 4];

const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const [xField, yField, colourField] = ["x", "y", "colour"].map((name) => make("select", { id: `${name}-field` }));
const relative = make("input", { type: "checkbox" });
const nested = make("label", { title: "Add the positions of an entity's ancestors to its own" }, relative, "nested");
/** The selects that the user has set. The others follow the suggestion. @type {Set<Element>} */
const chosen = new Set();
/** @type {Map<string, number>} */
const knownWords = new Map();
/** @type {{frame: Frame, colours: Colouring} | null} */
let shown = null;
/** @type {Camera} */
let camera = { scale: [1, -1], shift: [0, 0] };
/** The box that the camera keeps in view, until the user moves it. @type {number[] | null} */
let fitted = [];
let [listed, isYDown, areFieldsStale, isDrawPending] = ["", false, true, false];

on("change", () => (areFieldsStale = true));
const refresh = follower("world", load, () =>
  store.state.busy ? Math.min(100 + store.state.entities / 500, 2000) : 30,
);

/** Returns what refreshes it. */
export function startWorld() {
  const labelled = (/** @type {string} */ text, /** @type {HTMLElement} */ control) => make("label", {}, text, control);
  const fit = Object.assign(iconButton("fit", "Show everything (double click)", refit), { id: "fit" });
  fill(
    byId("view-options"),
    labelled("x", xField),
    labelled("y", yField),
    nested,
    labelled("colour", colourField),
    fit,
  );
  for (const control of [xField, yField, relative, colourField]) {
    control.onchange = () => {
      chosen.add(control);
      knownWords.clear();
      if (control === colourField) refresh.now();
      else refit();
    };
  }
  canvas.ondblclick = refit;
  canvas.onpointerdown = drag;
  canvas.addEventListener("wheel", zoom, { passive: false });
  new ResizeObserver(() => (fitted ? draw() : moved())).observe(canvas);
  on("selection", refresh.now);
  return refresh.now;
}

function refit() {
  fitted = [];
  refresh.now();
}

async function loadFields() {
  areFieldsStale = false;
  /** @type {Fields} */
  const fields = await get("fields");
  if (JSON.stringify(fields) === listed) return;
  listed = JSON.stringify(fields);
  const { numbers, colours, suggested } = fields;
  /** @param {HTMLSelectElement} control @param {string} none @param {string[]} names @param {string | null} suggestion */
  const offer = (control, none, names, suggestion) => {
    const before = control.value;
    const stays = names.includes(before) || (before === "" && chosen.has(control));
    fill(
      control,
      new Option(none, ""),
      ...names.map((name) => new Option(name.replace(/:(direction|length)$/, " ($1)"), name)),
    );
    control.value = stays ? before : (suggestion ?? "");
    if (control.value !== before && control !== colourField) fitted = [];
  };
  offer(xField, "grid of slots", numbers, suggested.x);
  offer(yField, "grid of slots", numbers, suggested.y);
  offer(colourField, "components", colours, suggested.colour);
  nested.hidden = !fields.has_hierarchy;
  if (!chosen.has(relative)) relative.checked = suggested.relative;
  isYDown = suggested.y_down && yField.value === suggested.y;
}

/** The part of the world in sight, and a little more. */
function windowInSight() {
  const [[left, right], [bottom, top]] = [canvas.clientWidth, canvas.clientHeight].map((size, axis) =>
    extent([-0.1 * size, 1.1 * size].map((pixel) => (pixel - camera.shift[axis]) / camera.scale[axis])),
  );
  return { left, right, bottom, top };
}

async function load() {
  if (byId("world").hidden || document.hidden) return;
  if (areFieldsStale) await loadFields();
  const { mode, busy } = store.state;
  const limit = mode !== "playing" ? LIMITS.resting : busy ? LIMITS.busy : LIMITS.playing;
  const [x, y, colour] = [xField, yField, colourField].map(({ value }) => value || null);
  const [asked, query] = [fitted, { x, y, colour, relative: relative.checked, limit, mark: store.selected }];
  /** @type {Frame} */
  const frame = await get("frame", asked ? query : { ...query, ...windowInSight() }).catch((error) => {
    // The last entity with that field may be gone.
    areFieldsStale ||= error instanceof Refusal;
    throw error;
  });
  if (asked && asked === fitted) fitted = widened(asked, frame);
  shown = { frame, colours: colouring(frame, colour ?? "", knownWords) };
  fill(byId("legend"), ...shown.colours.legend);
  const count = counted(frame.x.length, "entity", "entities");
  say(
    byId("sample"),
    frame.one_in > 1
      ? `A sample: 1 in ${grouped(frame.one_in)}. ${busy ? "Pause" : "Zoom in"} for more.`
      : `${count}${fitted ? " shown" : " in view"}`,
  );
  draw();
  if (mode === "playing") refresh.soon();
}

/** The model's box, or else one that holds all that has been seen. @param {number[]} box @param {Frame} frame */
function widened(box, { bounds, x, y }) {
  const [[left, right], [bottom, top]] = [x, y].map(extent);
  if (bounds || !x.length) return bounds ?? box;
  return [left, bottom, right, top].map((edge, at) => (at < 2 ? Math.min : Math.max)(edge, box[at] ?? edge));
}

/** The two axes have one scale if they belong to one vector. @param {number[]} box @returns {Camera} */
function fitting([left = -1, bottom = -1, right = 1, top = 1]) {
  const sizes = [canvas.clientWidth, canvas.clientHeight];
  const fits = [right - left, top - bottom].map((span, axis) => Math.max(sizes[axis] - 2 * PADDING, 1) / (span || 2));
  const [xStem, yStem] = [xField, yField].map(({ value }) => value.replace(/\.[^.]*$/, ""));
  const [wide, high] = xStem === yStem || !xStem || !yStem ? fits.map(() => Math.min(...fits)) : fits;
  const scale = [wide, isYDown ? high : -high];
  return { scale, shift: [left + right, bottom + top].map((sum, axis) => (sizes[axis] - sum * scale[axis]) / 2) };
}

function draw() {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    if (fitted) camera = fitting(fitted);
    if (shown) paint(canvas, shown.frame, shown.colours, camera);
  });
}

let settling = 0;

function moved() {
  fitted = null;
  draw();
  clearTimeout(settling);
  settling = setTimeout(refresh.soon, 80);
}

/** @param {WheelEvent} event */
function zoom(event) {
  event.preventDefault();
  const factor = Math.exp(-event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.002 : 0.06));
  const scale = camera.scale.map((it) => it * factor);
  if (scale.some((it) => Math.abs(Math.log10(Math.abs(it))) > 30)) return;
  camera = { scale, shift: [event.offsetX, event.offsetY].map((at, axis) => at + (camera.shift[axis] - at) * factor) };
  moved();
}

/** A drag pans, and a click selects. @param {PointerEvent} start */
function drag(start) {
  const { shift } = camera;
  let isDrag = false;
  canvas.setPointerCapture(start.pointerId);
  canvas.onpointermove = (event) => {
    const way = [event.clientX - start.clientX, event.clientY - start.clientY];
    isDrag ||= Math.hypot(...way) > SLOP;
    if (!isDrag) return;
    camera = { ...camera, shift: shift.map((from, axis) => from + way[axis]) };
    moved();
  };
  canvas.onpointerup = () => void (isDrag || start.button !== 0 || select(nearest(start.offsetX, start.offsetY)));
  canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
}

/** Of points in one place, the one that is drawn on top. @param {number} left @param {number} top */
function nearest(left, top) {
  if (!shown) return null;
  const [{ x, y, slots, generations }, { scale, shift }] = [shown.frame, camera];
  let [best, least] = [-1, REACH];
  for (const point of shown.colours.layers.flat()) {
    const distance = Math.hypot(x[point] * scale[0] + shift[0] - left, y[point] * scale[1] + shift[1] - top);
    if (distance <= least) [best, least] = [point, distance];
  }
  return best < 0 ? null : `${slots[best]}v${generations[best]}`;
}
