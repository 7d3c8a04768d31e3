/** @file Puts the panels in place, and starts following the session. */

import { byId } from "./dom.js";
import { startEntity } from "./entity.js";
import { startPlots } from "./plots.js";
import { startSchedule } from "./schedule.js";
import { poll } from "./store.js";
import { startToolbar } from "./toolbar.js";
import { startTree } from "./tree.js";
import { startWorld } from "./world.js";

startToolbar();
startTree();
startEntity();
startPlots();

const tabs = { world: startWorld(), schedule: startSchedule() };
for (const [chosen, refresh] of Object.entries(tabs)) {
  byId(`show-${chosen}`).onclick = () => {
    for (const name of Object.keys(tabs)) {
      byId(name).hidden = name !== chosen;
      byId(`show-${name}`).ariaSelected = String(name === chosen);
    }
    byId("view-options").hidden = chosen !== "world";
    refresh();
  };
}

poll();
