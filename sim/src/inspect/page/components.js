/** @file The panels of an entity's components: known ones from their schema, and unknown ones as they are kept. */

import { get } from "./api.js";
import { chooseAmong } from "./chooser.js";
import { field } from "./controls.js";
import { group, icon, iconButton, keyed, make } from "./dom.js";
import { grouped, prose } from "./format.js";
import { checkbox, link, messageLine } from "./inputs.js";
import { Place, firstVariants } from "./place.js";
import { command } from "./store.js";

/** @import { Binding, Component, Entity, Schema } from "./api.js" */

/** How many targets of a binding are shown. */
const MOST_TARGETS = 12;

/** @param {() => Entity} entity @param {string} name */
export function componentPanel(entity, name) {
  const component = () => /** @type {Component} */ (entity().components.find((it) => it.name === name));
  const [{ id }, { shape, doc }] = [entity(), component()];
  const edit = (/** @type {object} */ change) => command("edit", { entity: id, component: name, ...change });
  const [message, attempt] = messageLine();
  const place = new Place(
    () => component()?.value,
    (path, value) => edit({ op: "set", path: path.join("."), value }),
  );
  const nameOf = (/** @type {string} */ other) => entity().references[other];
  const hasFields = shape.kind !== "record" || shape.fields.length > 0;
  const fieldDoc = shape.kind === "record" && shape.form === "transparent" ? shape.fields[0].doc : "";
  const standing = () => {
    const { enabled, bindings } = component();
    if (!enabled) return "disabled";
    return bindings.some(isMissing) ? "not attached" : "";
  };
  const panel = group(
    "panel",
    group(
      "head",
      checkbox(
        () => component().enabled,
        (enabled) => attempt(edit({ op: "enable", enabled })),
        { label: `${name} is enabled` },
      ),
      make("h3", {}, name),
      keyed("badge warning", standing, () => [standing()]),
      iconButton("cross", `Remove ${name}`, () => attempt(edit({ op: "remove" }))),
    ),
    message,
    doc && make("p", "doc", ...prose(doc)),
    hasFields &&
      field(shape, place, { enclosing: [], range: null, isLocked: false, label: name, nameOf }, { doc: fieldDoc }),
    keyed(
      "bindings",
      () => component().bindings,
      () => component().bindings.map(bindingRow),
    ),
  );
  panel.element.dataset.component = name;
  return panel;
}

/** @param {Binding} binding */
function isMissing({ required, count }) {
  return required && count === 0;
}

/** @param {Binding} binding */
function bindingRow(binding) {
  const { field, wanted, count, targets } = binding;
  const rest = count - MOST_TARGETS;
  const shown = [
    ...targets.slice(0, MOST_TARGETS).map(link),
    rest > 0 && make("span", "note", `and ${grouped(rest)} more`),
  ];
  const why = isMissing(binding)
    ? make("p", "doc warning", ...prose(`Not attached: it needs ${wanted}`))
    : make("p", "doc", ...prose(`Bound to ${wanted}`));
  return make(
    "div",
    "field",
    make("span", "label", field),
    make("div", "control links", ...shown, !count && make("span", "note", "no target")),
    why,
  );
}

/** @param {() => Entity} entity */
export function addComponentButton(entity) {
  const [message, attempt] = messageLine();
  const add = async () => {
    /** @type {Schema[]} */
    const all = await get("components");
    const { id, components } = entity();
    const lacks = (/** @type {string} */ name) => !components.some((it) => it.name === name);
    const choices = all
      .filter(({ name }) => lacks(name))
      .map(({ name, doc }) => {
        const brought = [...requirements(all, name)].filter((other) => other !== name && lacks(other));
        return {
          value: name,
          label: name,
          note: brought.length ? `brings ${brought.join(", ")}` : "",
          detail: doc.split("\n\n")[0],
        };
      });
    const chosen = await chooseAmong("Add component", choices);
    const schema = all.find(({ name }) => name === chosen);
    if (schema)
      await command("edit", {
        op: "add",
        entity: id,
        component: chosen,
        value: schema.has_default ? null : firstVariants(schema.shape),
      });
  };
  return make(
    "div",
    "adding",
    make("button", { id: "add-component", onclick: () => attempt(add()) }, icon("plus"), "Add component"),
    message,
  );
}

/** A component and all that it requires, directly or not. @param {Schema[]} all @param {string} name */
function requirements(all, name) {
  const found = new Set([name]);
  for (const next of found) all.find((it) => it.name === next)?.requires.forEach((it) => found.add(it));
  return found;
}
