/** @file The picture of the world: asking for it, saying what it shows, and picking an entity in it. */

import { Refusal, get } from "./api.js";
import { camera, canvas, showEverything, startCamera, view, windowInSight } from "./camera.js";
import { colouring, extent } from "./colours.js";
import { byId, fill, iconButton, say } from "./dom.js";
import { counted, grouped } from "./format.js";
import { loadGround } from "./grounds.js";
import { loadOptions, options, startOptions } from "./options.js";
import { paint } from "./painter.js";
import { flat, turned } from "./projection.js";
import { busyRest, complain, follower, on, select, store } from "./store.js";

/** @import { Frame } from "./api.js" */
/** @import { Picture } from "./painter.js" */

/** The most points: at rest, while playing, and while playing takes all the time there is. */
const LIMITS = { resting: 260_000, playing: 50_000, busy: 20_000 };
/** How near a click must be, in pixels, and for how many milliseconds it waits for a second one. */
const [REACH, SECOND_CLICK] = [14, 220];

/** @type {Map<string, number>} */
const knownWords = new Map();
/** @type {Picture | null} */
let shown = null;
/** For each axis, the least and the greatest that have been seen. @type {number[][]} */
let ends = [];
let [areOptionsStale, isDrawPending, settling] = [true, false, 0];

on("change", () => (areOptionsStale = true));
const refresh = follower("world", load, () => (store.state.busy ? busyRest(5000) : 30));

/** Returns what refreshes it. */
export function startWorld() {
  byId("picture").append(Object.assign(iconButton("fit", "Show everything (double click)", refit), { id: "fit" }));
  startOptions((hasMoved) => {
    knownWords.clear();
    byId("key").style.minHeight = "";
    if (hasMoved) refit();
    else refresh.now();
  });
  let [clicking, before] = [0, store.selected];
  startCamera(moved, (left, top) => {
    before = store.selected;
    clicking = setTimeout(() => pick(left, top).then(select, complain), SECOND_CLICK);
  });
  canvas.ondblclick = () => {
    clearTimeout(clicking);
    if (store.selected !== before) select(before);
    refit();
  };
  new ResizeObserver(moved).observe(canvas);
  addEventListener("resize", () => (byId("key").style.minHeight = ""));
  on("selection", refresh.now);
  on("search", refresh.now);
  return refresh.now;
}

function refit() {
  ends = [];
  showEverything();
  refresh.now();
}

function moved() {
  draw();
  clearTimeout(settling);
  settling = setTimeout(refresh.soon, 80);
}

async function load() {
  if (byId("world").hidden || document.hidden) return;
  if (areOptionsStale) {
    areOptionsStale = false;
    if (await loadOptions()) refit();
  }
  const [{ mode, busy }, { query, grounds: names }, asked] = [store.state, options(), ends];
  const limit = mode !== "playing" ? LIMITS.resting : busy ? LIMITS.busy : LIMITS.playing;
  const inSight = view.own && !query.z ? windowInSight(0.1) : {};
  const { x, y, without } = query;
  // One at a time, since a browser has few connections and Pause must find one.
  const loadGrounds = async () => {
    const all = [];
    for (const name of names) {
      all.push(
        await loadGround(name, all.length, without !== undefined, {
          x,
          y,
          ...inSight,
          limit: Math.min(4 * limit, 500_000),
        }),
      );
    }
    return all;
  };
  const [frame, loaded] = await Promise.all([
    /** @type {Promise<Frame>} */ (
      get("frame", { ...query, ...inSight, limit, mark: store.selected, search: store.search })
    ),
    loadGrounds(),
  ]).catch((error) => {
    // The last entity with that field may be gone.
    areOptionsStale ||= error instanceof Refusal;
    throw error;
  });
  if (asked !== ends) return;
  const grounds = loaded.filter((it) => it !== null);
  if (frame.network?.around !== shown?.frame.network?.around && shown) showEverything();
  if (!view.own || !ends.length) ends = widened(frame);

  const colours = colouring(frame, query.colour ?? "", knownWords);
  shown = { frame, colours, grounds, projection: flat(frame, colours.layers, ends) };
  project();
  const seen = pointsInSight(shown);
  fill(byId("legend"), ...colours.legend(seen), ...grounds.map(({ legend }) => legend));
  say(byId("sample"), caption(frame, seen.length));
  // A key that lost a line would change the picture, and so what it counts.
  byId("key").style.minHeight = `${byId("key").offsetHeight}px`;
  draw();
  if (mode === "playing" || frame.network?.settled === false) refresh.soon();
}

/** The model's box, or else one that holds all that has been seen. @param {Frame} frame */
function widened({ bounds, depth, x, y, z, network }) {
  if (bounds && depth) return [[bounds[0], bounds[2]], [bounds[1], bounds[3]], depth];
  if (!x.length) return ends;
  return [x, y, z].map((values, axis) =>
    extent([...extent(values.length ? values : [0]), ...(network ? [] : (ends[axis] ?? []))]),
  );
}

function project() {
  if (!shown) return;
  if (shown.frame.z.length)
    shown.projection = turned(shown.frame, ends.length ? ends : widened(shown.frame), view.turn, options().isEven);
  view.box = shown.projection.box;
}

/** Of those in the sample. @param {Picture} picture */
function pointsInSight({ frame, projection: { x, y, order } }) {
  const { left, right, bottom, top } = windowInSight(0);
  return order.filter((it) => it < frame.sampled && x[it] >= left && x[it] <= right && y[it] >= bottom && y[it] <= top);
}

/** @param {Frame} frame @param {number} seen */
function caption({ one_in, matches_one_in, network, x, z }, seen) {
  if (network) {
    const size = `${counted(x.length, "node", "nodes")}, ${counted(network.edges.length, "edge", "edges")}`;
    const reach = network.hops ? `within ${counted(network.hops, "hop", "hops")} of` : "some neighbours of";
    return network.around ? `${size}: ${reach} ${network.around}. Click a node to go there.` : size;
  }
  const hint = z.length ? " Drag to turn." : "";
  if (one_in === 1)
    return `${counted(seen, "entity", "entities")} ${view.own ? "in view" : "shown"}${hint && `.${hint}`}`;
  const matches = !store.search
    ? ""
    : matches_one_in === 1
      ? ", and all matches"
      : `, and 1 match in ${grouped(matches_one_in)}`;
  return `A sample: 1 in ${grouped(one_in)}${matches}.${store.state.mode === "playing" ? " Pause for more." : hint || " Zoom in for more."}`;
}

function draw() {
  if (isDrawPending) return;
  isDrawPending = true;
  requestAnimationFrame(() => {
    isDrawPending = false;
    project();
    if (shown) paint(canvas, shown, camera());
  });
}

/** Of points in one place, the one that is drawn on top; without any, the cell. @param {number} left @param {number} top */
async function pick(left, top) {
  if (!shown) return null;
  const [{ frame, projection }, { scale, shift }, { query }] = [shown, camera(), options()];
  let [best, least] = [-1, query.without ? Math.max(Math.abs(scale[0]) / 2, 4) : REACH];
  for (const point of projection.order) {
    const distance = Math.hypot(
      projection.x[point] * scale[0] + shift[0] - left,
      projection.y[point] * scale[1] + shift[1] - top,
    );
    if (distance <= least) [best, least] = [point, distance];
  }
  if (best >= 0) return `${frame.slots[best]}v${frame.generations[best]}`;
  if (!query.without) return null;
  const [x, y] = [left, top].map((pixel, axis) => Math.round((pixel - shift[axis]) / scale[axis]));
  const { rows } = await get("entities", { search: `${query.x}=${x} ${query.y}=${y} has:${query.without}`, limit: 1 });
  return /** @type {string | null} */ (rows[0]?.id ?? null);
}
