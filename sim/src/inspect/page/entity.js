/** @file The selected entity: its name, parent, tags, components and events. */

import { Refusal, get } from "./api.js";
import { chooseEntity } from "./chooser.js";
import { addComponentButton, componentPanel } from "./components.js";
import { byId, fill, group, iconButton, keyed, make } from "./dom.js";
import { checkbox, link, messageLine, textBox } from "./inputs.js";
import { keptPanel } from "./kept.js";
import { busyRest, command, follower, on, store } from "./store.js";

/** @import { Entity } from "./api.js" */

/** Returns what refreshes it. */
export function startEntity() {
  /** @type {Entity | null} */
  let shown = null;
  const root = keyed(
    "sheet",
    () => shown?.id ?? [store.selected],
    () => {
      const entity = shown;
      if (entity) return sheet(() => (shown?.id === entity.id ? shown : entity));
      const hint = store.selected
        ? `Entity ${store.selected} no longer exists.`
        : "Select an entity in the list or in the world.";
      return [make("p", "empty", hint)];
    },
  );
  const load = async () => {
    if (byId("entity").hidden) return;
    const id = store.selected;
    const entity = id === null ? null : await get("entity", { id }).catch(unlessGone);
    if (id !== store.selected) return;
    shown = entity;
    root.update();
  };
  fill(byId("entity"), root.element);
  const refresh = follower("entity", load, () => (store.state.busy ? Math.max(busyRest(5000), 500) : 150)).now;
  on("selection", refresh);
  return refresh;
}

/** @param {unknown} error */
function unlessGone(error) {
  if (error instanceof Refusal && error.status === 404) return null;
  throw error;
}

/** @param {() => Entity} entity */
function sheet(entity) {
  // The heading shows the name.
  const names = () =>
    entity()
      .components.map(({ name }) => name)
      .filter((name) => name !== "Name");
  return [
    heading(entity),
    keyed("panels", names, () => names().map((name) => componentPanel(entity, name))),
    keyed(
      "panels",
      () => entity().kept.map(({ name }) => name),
      () => entity().kept.map((_, position) => keptPanel(entity, position)),
    ),
    keyed(
      "panels",
      () => entity().events.map(({ name }) => name),
      () => [entity().events.length > 0 && events(entity)],
    ),
    addComponentButton(entity),
  ];
}

/** @param {() => Entity} entity */
function heading(entity) {
  const [message, attempt] = messageLine();
  const { id } = entity();
  const edit = (/** @type {object} */ change) => attempt(command("edit", { entity: id, ...change }));
  const name = textBox(
    () => entity().name ?? "",
    (name) => edit({ op: "rename", name }),
    { label: "Name" },
  );
  Object.assign(name.element, { id: "name", placeholder: "Unnamed" });

  const reparent = async () => {
    const parent = await chooseEntity("Move under", "No parent");
    if (parent !== null) await edit({ op: "move", parent: parent || null });
  };
  const parent = () => [
    entity().ancestors.length ? link(entity().ancestors[0]) : make("span", "note", "none"),
    Object.assign(iconButton("pencil", "Choose a parent", reparent), { id: "reparent" }),
  ];

  const newTag = make("input", { id: "new-tag", type: "text", placeholder: "add a tag", ariaLabel: "Add a tag" });
  newTag.onchange = async () =>
    (await edit({ op: "tag", tag: newTag.value.trim(), carried: true })) && (newTag.value = "");
  const chip = (/** @type {string} */ tag) =>
    make(
      "span",
      "tag",
      tag,
      iconButton("cross", `Remove the tag ${tag}`, () => edit({ op: "tag", tag, carried: false })),
    );
  const isOverruled = () => entity().enabled && !entity().active;

  return group(
    "heading-panel",
    group(
      "head",
      checkbox(
        () => entity().enabled,
        (enabled) => edit({ op: "enable", enabled }),
        { label: "The entity is enabled" },
      ),
      name,
      make("span", "id", id),
      Object.assign(
        iconButton("copy", "Duplicate, with its descendants", () => edit({ op: "duplicate" })),
        { id: "duplicate" },
      ),
      Object.assign(
        iconButton("bin", "Delete, with its descendants", () => edit({ op: "delete" })),
        { id: "delete" },
      ),
    ),
    message,
    keyed("doc warning", isOverruled, () => [isOverruled() && "Inactive, since an ancestor is disabled."]),
    group(
      "field",
      make("span", "label", "parent"),
      keyed("control", () => entity().ancestors[0], parent),
    ),
    group(
      "field",
      make("span", "label", "tags"),
      group(
        "control links",
        keyed(
          "wrapper",
          () => entity().tags,
          () => entity().tags.map(chip),
        ),
        newTag,
      ),
    ),
  );
}

/** @param {() => Entity} entity */
function events(entity) {
  const [message, attempt] = messageLine();
  /** @param {{name: string}} event */
  const row = ({ name }) => {
    const isMuted = () => entity().events.some((it) => it.name === name && it.muted);
    const mute = (/** @type {boolean} */ listens) =>
      attempt(command("edit", { op: "mute", entity: entity().id, event: name, muted: !listens }));
    const state = keyed("note", isMuted, () => [isMuted() ? "muted" : "listening"]);
    return group(
      "field",
      make("span", "label", name),
      group(
        "control",
        checkbox(() => !isMuted(), mute, { label: `Listens to ${name}` }),
        state,
      ),
    );
  };
  return group("panel", make("div", "head", make("h3", {}, "Events")), message, ...entity().events.map(row));
}
