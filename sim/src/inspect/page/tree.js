/** @file The hierarchy. Only the rows in sight exist, here and on the wire, so its size does not matter. */

import { recalled, remember } from "./address.js";
import { Refusal, get } from "./api.js";
import { chooseAmong } from "./chooser.js";
import { byId, fill, icon, iconButton, make, say } from "./dom.js";
import { counted, grouped, prose } from "./format.js";
import { commandOrToast, complain, follower, highlight, on, select, store } from "./store.js";

/** @import { Row, Rows } from "./api.js" */

const ROW_HEIGHT = 26;
/** Rows that are fetched beyond either edge. */
const MARGIN = 40;
/** Browsers have a limit on an element's height. Beyond this one, a pixel of scrolling is several. */
const TALLEST = 8_000_000;
/** The ids of so many fit in a request. */
const MOST_OPEN = 3000;

const tree = byId("tree");
const search = /** @type {HTMLInputElement} */ (byId("search"));
const [layer, spacer] = [make("div", "rows"), make("div", "spacer")];
/** @type {Set<string>} */
const open = new Set();
/** @type {Rows} */
let shown = { total: 0, offset: 0, rows: [] };
/** The entity to scroll to. @type {string | null} */
let wanted = store.selected;
/** @type {string | null} */
let dragged = null;

const refresh = follower("tree", load, () => Math.max(1000, store.state.entities / (store.state.busy ? 100 : 200)));

export function startTree() {
  const spawn = Object.assign(
    iconButton("template", "Spawn from a template", () => spawnTemplate().catch(complain)),
    { id: "spawn" },
  );
  const create = Object.assign(
    iconButton("plus", "Create an entity", () => edit({ op: "create", name: "Entity" })),
    { id: "create" },
  );
  fill(byId("tree-bar"), make("h2", {}, "Entities"), spawn, create);
  get("templates").then((names) => (spawn.disabled = !names.length), complain);
  fill(tree, spacer, layer);

  search.value = recalled("search") ?? "";
  search.oninput = () => {
    remember("search", search.value || null);
    tree.scrollTop = 0;
    wanted = search.value ? null : store.selected;
    refresh.now();
  };
  tree.onscroll = followScrolling;
  tree.onkeydown = takeKey;
  acceptDrops(tree, () => ({ parent: null }));
  new ResizeObserver(followScrolling).observe(tree);
  on("selection", () => {
    wanted = store.selected;
    markSelected();
    refresh.now();
  });
}

/** As if it had been typed. @param {string} text */
export function searchFor(text) {
  search.value = text;
  search.dispatchEvent(new Event("input"));
}

/** @param {object} change */
function edit(change) {
  return commandOrToast("edit", change);
}

async function spawnTemplate() {
  /** @type {string[]} */
  const names = await get("templates");
  const template = await chooseAmong(
    "Spawn from a template",
    names.map((name) => ({ value: name, label: name })),
  );
  if (template !== null) await edit({ op: "spawn", template });
}

/** How many pixels of rows pass for one of scrolling. */
function gearing() {
  const height = shown.total * ROW_HEIGHT;
  return height <= TALLEST ? 1 : (height - tree.clientHeight) / (TALLEST - tree.clientHeight);
}

/** The rows in sight, from the first to just after the last. */
function inSight() {
  const top = tree.scrollTop * gearing();
  return [Math.floor(top / ROW_HEIGHT), Math.ceil((top + tree.clientHeight) / ROW_HEIGHT)];
}

function followScrolling() {
  layer.style.top = `${tree.scrollTop * (1 - gearing()) + shown.offset * ROW_HEIGHT}px`;
  const [first, end] = inSight();
  if (first < shown.offset || Math.min(end, shown.total) > shown.offset + shown.rows.length) refresh.now();
}

async function load() {
  const [[first, end], reveal] = [inSight(), wanted];
  const [offset, limit] = [Math.max(first - MARGIN, 0), end - first + 2 * MARGIN];
  const text = search.value.trim();
  /** @type {Rows & {opened: string[], fault?: string}} */
  const answer = await get("entities", {
    search: text,
    open: [...open].slice(-MOST_OPEN).join(),
    offset,
    limit,
    reveal,
  }).catch((error) => {
    if (!(error instanceof Refusal && error.status === 400)) throw error;
    return { total: 0, offset: 0, rows: [], opened: [], fault: error.message };
  });
  fill(byId("search-fault"), ...prose(answer.fault ?? ""));
  search.ariaInvalid = answer.fault ? "true" : null;
  highlight(answer.fault ? "" : text);
  answer.opened.forEach((id) => open.add(id));
  if (JSON.stringify(answer.rows) !== JSON.stringify(shown.rows)) fill(layer, ...answer.rows.map(rowElement));
  shown = answer;
  spacer.style.height = `${Math.min(shown.total * ROW_HEIGHT, TALLEST)}px`;
  const all = counted(store.state.entities, "entity", "entities");
  say(byId("tree-count"), store.search ? `${grouped(shown.total)} of ${all}` : all);
  if (reveal === wanted) wanted = null;
  const at = shown.rows.findIndex((row) => row.id === reveal);
  if (at >= 0) scrollTo(shown.offset + at);
  markSelected();
  followScrolling();
}

/** @param {number} row */
function scrollTo(row) {
  const [first, end] = inSight();
  if (row <= first || row >= end - 1) tree.scrollTop = (row * ROW_HEIGHT - tree.clientHeight / 2) / gearing();
}

function markSelected() {
  shown.rows.forEach(({ id }, at) => (layer.children[at].ariaSelected = String(id === store.selected)));
}

/** @param {Row} row @param {boolean} isOpen */
function setOpen({ id }, isOpen) {
  if (isOpen) open.add(id);
  else open.delete(id);
  refresh.now();
}

/** @param {Row} row */
function rowElement(row) {
  const canOpen = row.has_children && !search.value.trim();
  const twisty = make("span", "twisty", canOpen && icon("chevron"));
  twisty.onclick = (event) => {
    if (!canOpen) return;
    event.stopPropagation();
    setOpen(row, !row.open);
  };
  const element = make(
    "div",
    {
      className: "row",
      role: "treeitem",
      ariaLevel: String(row.depth + 1),
      ariaExpanded: canOpen ? String(row.open) : null,
    },
    twisty,
    make("span", row.name === null ? "name unnamed" : "name", row.name ?? (row.components.join(", ") || "Entity")),
    ...row.tags.slice(0, 2).map((tag) => make("span", "tag", tag)),
    make("span", "id", row.id),
  );
  element.dataset.id = row.id;
  element.classList.toggle("inactive", !row.active);
  element.style.paddingLeft = `${4 + 14 * Math.min(row.depth, 10)}px`;
  element.onclick = () => select(row.id);
  element.draggable = true;
  element.ondragstart = (event) => {
    dragged = row.id;
    event.dataTransfer?.setData("text/plain", row.id);
  };
  element.ondragend = () => (dragged = null);
  const isAtTop = (/** @type {DragEvent} */ event) =>
    event.clientY - element.getBoundingClientRect().top < ROW_HEIGHT / 4;
  acceptDrops(element, (event) => (isAtTop(event) ? { before: row.id } : { parent: row.id }));
  return element;
}

/** @param {HTMLElement} element @param {(event: DragEvent) => {parent?: string | null, before?: string}} target */
function acceptDrops(element, target) {
  element.ondragover = (event) => {
    if (dragged === null) return;
    event.preventDefault();
    event.stopPropagation();
    element.dataset.drop = Object.keys(target(event))[0];
  };
  element.ondragleave = () => delete element.dataset.drop;
  element.ondrop = (event) => {
    const entity = dragged;
    event.preventDefault();
    event.stopPropagation();
    delete element.dataset.drop;
    if (entity !== null && entity !== element.dataset.id)
      edit({ op: "move", entity, ...target(event) }).then(() => select(entity));
  };
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
  const at = shown.rows.findIndex(({ id }) => id === store.selected);
  const row = shown.rows[at];
  const go = (/** @type {number} */ by) => shown.rows[at + by] && select(shown.rows[at + by].id);
  if (event.key === "ArrowDown") go(1);
  else if (event.key === "ArrowUp") go(-1);
  else if (row && ["ArrowRight", "ArrowLeft"].includes(event.key)) setOpen(row, event.key === "ArrowRight");
  else if (row && event.key === "Delete") edit({ op: "delete", entity: row.id });
  else return;
  event.preventDefault();
}
