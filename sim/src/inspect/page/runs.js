/** @file The key to the curves of earlier runs, which says how each differed. */

import { get } from "./api.js";
import { byId, download, fill, iconButton, make } from "./dom.js";
import { grouped } from "./format.js";
import { commandOrToast, complain, store, toast } from "./store.js";

/** @import { Run } from "./api.js" */

/** @param {number} run */
export async function downloadMetrics(run) {
  const { csv, complete } = await get("csv", { run });
  download(`${store.state.title}-run-${run}.csv`, "text/csv", csv);
  if (!complete)
    toast(
      "Some values are missing, since measuring or keeping all would have cost too much. `--metrics` writes them all.",
    );
}

/** @param {Run[]} runs The present one is the last. */
export function showRuns(runs) {
  /** @type {Record<string, string>[]} */
  const settings = runs.map(({ parameters, seed, entities }) => ({
    ...parameters,
    "--seed": seed,
    "--entities": String(entities),
  }));
  const differing = Object.keys(settings[0] ?? {}).filter((name) =>
    settings.some((it) => it[name] !== settings[0][name]),
  );
  const chip = (/** @type {Run} */ { number, changes, edited, command }, /** @type {number} */ at) => {
    const words = [
      ...differing.map((name) =>
        name.startsWith("--") ? `${name.slice(2)} ${settings[at][name]}` : `${name}=${settings[at][name] || "none"}`,
      ),
      ...changes.slice(0, 3).map((it) => `${it.parameter}=${it.value || "none"} after step ${grouped(it.after_step)}`),
      ...(changes.length > 3 ? [`${changes.length - 3} more changes`] : []),
      ...(edited ? ["edited"] : []),
    ];
    const isEarlier = at < runs.length - 1;
    const element = make(
      "span",
      { className: isEarlier ? "run" : "run present", title: isEarlier ? (command ?? "") : "" },
      make("strong", {}, isEarlier ? `run ${number}` : "now"),
      words.join(", "),
      isEarlier &&
        iconButton("download", `The metrics of run ${number} as CSV`, () => downloadMetrics(number).catch(complain)),
    );
    const light = (/** @type {boolean} */ isLit) => () =>
      document.querySelectorAll(`[data-run="${number}"]`).forEach((it) => it.classList.toggle("lit", isLit));
    return Object.assign(element, { onpointerenter: light(true), onpointerleave: light(false) });
  };
  const forget = make(
    "button",
    { id: "forget-runs", className: "link", onclick: () => commandOrToast("forget-runs") },
    "Clear",
  );
  fill(byId("runs"), ...(runs.length > 1 ? [...runs.map(chip), forget] : []));
}
