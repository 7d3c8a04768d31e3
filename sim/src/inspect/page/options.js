/** @file What the picture shows. A menu follows the inspector's suggestion until the user sets it. */

import { recalled, remember } from "./address.js";
import { get } from "./api.js";
import { byId, fill, make } from "./dom.js";

/** @import { Fields } from "./api.js" */

const ALL = "all fields";
const menus = Object.fromEntries(
  ["x", "y", "z", "colour", "beneath", "edges"].map((name) => [name, make("select", { id: `${name}-field` })]),
);
const labels = Object.fromEntries(Object.entries(menus).map(([name, menu]) => [name, make("label", {}, name, menu)]));
const relative = make("input", { type: "checkbox" });
const nested = make("label", { title: "Add the positions of an entity's ancestors to its own" }, relative, "nested");
/** @type {Fields | null} */
let fields = null;

/** @param {(hasMoved: boolean) => void} changed It hears whether the points lie elsewhere now. */
export function startOptions(changed) {
  fill(byId("world-options"), labels.x, labels.y, labels.z, nested, labels.edges, labels.colour, labels.beneath);
  for (const [name, menu] of Object.entries(menus)) {
    menu.onchange = () => {
      remember(name, menu.value);
      if (name === "x") followVector();
      changed(name !== "colour" && name !== "beneath");
    };
  }
  relative.onchange = () => {
    remember("nested", String(relative.checked));
    changed(true);
  };
}

/** The first axis of a vector brings its others. */
function followVector() {
  if (!menus.x.value.endsWith(".x")) return;
  for (const axis of ["y", "z"]) {
    const name = menus.x.value.replace(/x$/, axis);
    remember(axis, (menus[axis].value = fields?.numbers.includes(name) ? name : ""));
  }
}

/**
 * @param {HTMLSelectElement} menu @param {string} none @param {string[]} names
 * @param {string | null} chosen @param {string | null} suggested
 */
export function offer(menu, none, names, chosen, suggested) {
  if (
    ["", ...names].join() !== Array.from(menu.options, ({ value }) => value).join() ||
    menu.options[0]?.text !== none
  ) {
    fill(
      menu,
      new Option(none, ""),
      ...names.map((name) => new Option(name.replace(/:(direction|length)$/, " ($1)"), name)),
    );
  }
  menu.value = chosen !== null && ["", ...names].includes(chosen) ? chosen : (suggested ?? "");
}

/** Gives whether the points lie elsewhere now. */
export async function loadOptions() {
  const axes = () => ["x", "y", "z", "edges"].map((name) => menus[name].value).join();
  const [isFirst, before] = [fields === null, axes()];
  fields = /** @type {Fields} */ (await get("fields"));
  const { numbers, colours, grids, cells, networks, suggested } = fields;
  const grounds = [...(grids.length > 1 ? [ALL] : []), ...grids, ...cells.map(({ field }) => field)];
  for (const axis of /** @type {const} */ (["x", "y"]))
    offer(menus[axis], "automatic", numbers, recalled(axis), suggested[axis]);
  offer(menus.z, "flat", numbers, recalled("z"), suggested.z);
  offer(menus.colour, "components", colours, recalled("colour"), suggested.colour);
  offer(menus.beneath, "nothing", grounds, recalled("beneath"), grounds[0]);
  offer(menus.edges, "none", networks, recalled("edges"), networks[0]);
  labels.z.hidden = !numbers.some((name) => /\.[z2]$/.test(name));
  labels.beneath.hidden = !grounds.length;
  labels.edges.hidden = !networks.length;
  nested.hidden = !fields.has_hierarchy;
  relative.checked = (recalled("nested") ?? String(suggested.relative)) === "true";
  return !isFirst && axes() !== before;
}

export function options() {
  const [x, y, depth, colour, beneath, network] = Object.values(menus).map(({ value }) => value || null);
  const z = x && y && depth;
  // A ground lies where the positions do, and nowhere else.
  const ground = !z && x === fields?.suggested.x && y === fields?.suggested.y ? beneath : null;
  const stems = x && y ? [x, y, z ?? x].map((name) => name.replace(/\.[^.]*$/, "")) : [];
  return {
    query: {
      x,
      y,
      z,
      colour,
      network,
      relative: relative.checked,
      without: fields?.cells.find(({ field }) => field === ground)?.component,
    },
    grounds: ground === ALL ? (fields?.grids ?? []) : ground ? [ground] : [],
    /** Whether all axes have one scale, since they belong to one vector. */
    isEven: new Set(stems).size <= 1,
    isYDown: fields !== null && fields.suggested.y_down && y === fields.suggested.y,
  };
}
