/** @file The panel of an unknown component, or of an unknown field of a known one. Its plain values can be edited. */

import { group, iconButton, keyed, make, say } from "./dom.js";
import { checkbox, messageLine, textBox } from "./inputs.js";
import { command } from "./store.js";

/** @import { Entity } from "./api.js" */
/** @import { Piece } from "./dom.js" */

/** @param {any} value */
const isPlain = (value) => typeof value !== "object" || value === null;

/** @param {() => Entity} entity @param {number} position Among what is kept. */
export function keptPanel(entity, position) {
  const [{ id }, { name }] = [entity(), entity().kept[position]];
  const [message, attempt] = messageLine();
  const edit = (/** @type {object} */ change) => attempt(command("edit", { entity: id, component: name, ...change }));
  const at = (/** @type {string[]} */ path) =>
    path.reduce((value, step) => value?.[step], entity().kept[position]?.value);

  /** @param {string[]} path @returns {Piece} */
  function plain(path) {
    // A route's path cannot spell every key.
    const context = { label: [name, ...path].join("."), isLocked: path.some((step) => !step || step.includes(".")) };
    const set = (/** @type {string | boolean} */ value) => edit({ op: "set", path: path.join("."), value });
    if (typeof at(path) === "boolean") return checkbox(() => at(path), set, context);
    const text = () => String(at(path) ?? "");
    // The text itself lies unseen beneath its box, and gives that its size.
    const sizer = make("span", { ariaHidden: "true" });
    return group("value", { element: sizer, update: () => say(sizer, text()) }, textBox(text, set, context));
  }

  /** @param {string[]} path @returns {Piece} */
  function part(path) {
    const value = at(path);
    if (isPlain(value)) return plain(path);
    const keys = Object.keys(value);
    if (Array.isArray(value) && value.every(isPlain))
      return group("values", ...keys.map((key) => plain([...path, key])));
    return group(
      "entries",
      ...keys.flatMap((key) => [make("span", { className: "key", title: key }, key), part([...path, key])]),
    );
  }

  const outline = () => JSON.stringify(at([]), (_, value) => (isPlain(value) ? typeof value : value));
  const title = "This program does not know it, and saves it as it is.";
  const remove = !name.includes(".") && iconButton("cross", `Remove ${name}`, () => edit({ op: "remove" }));
  const head = make(
    "div",
    "head",
    make("h3", {}, name),
    make("span", { className: "badge", title }, "unknown, kept"),
    remove,
  );
  const panel = group(
    "panel kept",
    head,
    message,
    keyed("wrapper", outline, () => [part([])]),
  );
  panel.element.dataset.component = name;
  return panel;
}
