/** @file Puts the panels in place, and starts following the session. */

import { recalled, remember } from "./address.js";
import { byId } from "./dom.js";
import { startEntity } from "./entity.js";
import { startHistogram } from "./histogram.js";
import { startKeys } from "./keys.js";
import { startPlots } from "./plots.js";
import { startResources } from "./resources.js";
import { startSchedule } from "./schedule.js";
import { startSettings } from "./settings.js";
import { on, poll, store } from "./store.js";
import { startToolbar } from "./toolbar.js";
import { startTree } from "./tree.js";
import { startWorld } from "./world.js";

/**
 * Returns what shows one of them.
 * @param {string} group @param {Record<string, () => void>} panels Each with what refreshes it.
 */
function tabs(group, panels) {
  const names = Object.keys(panels);
  /** @param {string} chosen */
  const show = (chosen) => {
    for (const name of names) {
      document
        .querySelectorAll(`#${name}, #${name}-options`)
        .forEach((it) => it.toggleAttribute("hidden", name !== chosen));
      byId(`show-${name}`).ariaSelected = String(name === chosen);
    }
    remember(group, chosen === names[0] ? null : chosen);
    panels[chosen]();
  };
  names.forEach((name) => (byId(`show-${name}`).onclick = () => show(name)));
  show(names.find((name) => name === recalled(group)) ?? names[0]);
  return show;
}

startToolbar();
startKeys();
tabs("tab", { world: startWorld(), histogram: startHistogram(), schedule: startSchedule() });

const { has_model } = store.state;
byId("settings").hidden = byId("show-settings").hidden = byId("show-resources").hidden = !has_model;
const entity = startEntity();
const showSide = tabs(
  "side",
  has_model ? { settings: startSettings(), entity, resources: startResources() } : { entity },
);
on("selection", () => store.selected !== null && showSide("entity"));

startTree();
startPlots();
byId("panels").ariaBusy = null;
poll();
