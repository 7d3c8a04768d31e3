/** @file How a field's values are distributed. A click on a bar searches for its entities. */

import { recalled, remember } from "./address.js";
import { get } from "./api.js";
import { byId, fill, make } from "./dom.js";
import { counted, grouped, rounded, ticks } from "./format.js";
import { offer } from "./options.js";
import { busyRest, follower, on, store } from "./store.js";
import { searchFor } from "./tree.js";

/** @import { Fields } from "./api.js" */
/**
 * @typedef {{words: string[], edges: number[], counts: number[], matches: number[] | null, whole: boolean,
 *   mean: number | null, not_finite: number}} Histogram
 */

/** Returns what refreshes it. */
export function startHistogram() {
  const [panel, field] = [byId("histogram"), make("select", { id: "histogram-field" })];
  /** @type {Fields | null} */
  let fields = null;
  const load = async () => {
    if (panel.hidden || document.hidden) return;
    if (!fields) {
      fields = /** @type {Fields} */ (await get("fields"));
      const { colours, grids, numbers, suggested } = fields;
      const plain = numbers.find((name) => name !== "Key" && !/\.[xyz]$/.test(name));
      offer(field, "components", [...colours, ...grids], recalled("histogram"), suggested.colour ?? plain ?? null);
    }
    const [name, isGrid] = [field.value, fields.grids.includes(field.value)];
    fill(panel, ...picture(await get("histogram", { field: name || null, search: store.search }), name, isGrid));
  };
  on("change", () => (fields = null));
  const refresh = follower("histogram", load, () => (store.state.busy ? busyRest(5000) : 200)).now;
  on("search", refresh);
  field.onchange = () => {
    remember("histogram", field.value);
    refresh();
  };
  fill(byId("histogram-options"), make("label", {}, "of", field));
  return refresh;
}

/** @param {Histogram} histogram @param {string} field @param {boolean} isGrid */
function picture({ words, edges, counts, matches, whole, mean, not_finite }, field, isGrid) {
  const sum = (/** @type {number[]} */ all) => all.reduce((total, count) => total + count, 0);
  if (!sum(counts)) return [make("p", "empty", "No entity has a value here that can be counted.")];
  const most = Math.max(...counts);
  const isSingle = whole && edges[1] - edges[0] === 1;
  const canSearch = field !== "" && !isGrid && !/:(direction|length)$|[\s"]/.test(field);
  /** @param {number} count @param {number} at */
  const bar = (count, at) => {
    const [from, to, word] = [edges[at], edges[at + 1], words[at]];
    const what = word ?? (isSingle ? rounded(from, 15) : `${rounded(from, 15)} to below ${rounded(to, 15)}`);
    const title = `${what}: ${grouped(count)}${matches ? `, of which ${grouped(matches[at])} match` : ""}`;
    const search =
      word !== undefined
        ? `${field}=${/^\w+$/.test(word) ? word : `"${word}"`}`
        : isSingle
          ? `${field}=${from}`
          : `${field}>=${from} ${field}<${to}`;
    const columns = [count, matches?.[at] ?? 0].map((height, nth) => {
      const column = make("span", nth ? "column matching" : "column");
      column.style.height = height ? `max(${(100 * height) / most}%, 1px)` : "0";
      return column;
    });
    const isLabelled = words.length > 0 || at % Math.ceil(counts.length / 6) === 0;
    const element = make(
      "button",
      { className: "bucket", title, ariaLabel: title, onclick: () => canSearch && searchFor(search) },
      ...columns,
    );
    if (isLabelled)
      element.append(make("span", words.length || isSingle ? "name" : "name edge", word ?? rounded(from, 8)));
    if (counts.length <= 12) columns[0].append(make("span", "count", grouped(count)));
    return element;
  };
  const level = (/** @type {number} */ count) => {
    const element = make("span", "level", grouped(count));
    element.style.bottom = `${(100 * count) / most}%`;
    return element;
  };
  const facts = [
    isGrid ? counted(sum(counts), "cell", "cells") : counted(sum(counts), "entity", "entities"),
    mean !== null && `mean ${rounded(mean)}`,
    not_finite > 0 && `${grouped(not_finite)} more are not finite`,
  ];
  const bins = make(
    "div",
    words.length ? "bins words" : "bins",
    ...ticks(0, most, Math.min(most, 5)).map(level),
    ...counts.map(bar),
  );
  return [
    make(
      "p",
      "note",
      facts.filter(Boolean).join(" · "),
      matches && make("span", "warning", ` · ${grouped(sum(matches))} match the search`),
    ),
    bins,
  ];
}
