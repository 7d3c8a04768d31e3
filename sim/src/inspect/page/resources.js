/** @file The world's resources, with the controls that components have. */

import { get } from "./api.js";
import { field } from "./controls.js";
import { byId, fill, group, keyed, make } from "./dom.js";
import { prose } from "./format.js";
import { Place } from "./place.js";
import { busyRest, command, follower, store } from "./store.js";

/** @import { Shape } from "./api.js" */
/** @typedef {{name: string, doc: string, shape: Shape, value: any, too_large: boolean, references: Record<string, string | null>}} Resource */

/** Returns what refreshes it. */
export function startResources() {
  /** @type {Resource[]} */
  let all = [];
  /** The one large resource that is listed. @type {string | null} */
  let whole = null;
  /** @param {string} name */
  const list = (name) => {
    whole = name;
    refresh();
  };
  const note = "A checkpoint keeps what you change here. A scene keeps only the fields and the box.";
  const root = keyed(
    "sheet",
    () => all.map(({ name, too_large }) => [name, too_large]),
    () => [
      ...all.map((_, at) => panel(() => all[at], list)),
      make(
        "p",
        all.length ? "doc footnote" : "empty",
        all.length ? note : "This model has no resources besides its parameters.",
      ),
    ],
  );
  const load = async () => {
    if (byId("resources").hidden) return;
    all = await get("resources", { whole });
    root.update();
  };
  fill(byId("resources"), root.element);
  const refresh = follower("resources", load, () => (store.state.busy ? Math.max(busyRest(10_000), 500) : 300)).now;
  return refresh;
}

/** @param {() => Resource} resource @param {(name: string) => void} list */
function panel(resource, list) {
  const { name, doc, shape, too_large } = resource();
  const place = new Place(
    () => resource()?.value,
    (path, value) => command("edit", { op: "set_resource", resource: name, path: path.join("."), value }),
  );
  const nameOf = (/** @type {string} */ id) => resource().references[id];
  const piece = group(
    "panel",
    make(
      "div",
      "head",
      make("h3", {}, name),
      too_large &&
        make(
          "button",
          { className: "link", title: "It is large, and may take a moment", onclick: () => list(name) },
          "List it",
        ),
    ),
    doc && make("p", "doc", ...prose(doc)),
    !too_large && field(shape, place, { enclosing: [], range: null, isLocked: false, label: name, nameOf }),
  );
  piece.element.dataset.resource = name;
  return piece;
}
