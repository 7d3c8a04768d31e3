/** @file The view, kept in the address after its `#`, so that a reload or a link shows the same. */

const view = new URLSearchParams(location.hash.slice(1));
let timer = 0;

/** @param {string} name */
export function recalled(name) {
  return view.get(name);
}

/** Null unless the address has just so many. @param {string} name @param {number} count */
export function recalledNumbers(name, count) {
  const numbers = view.get(name)?.split("_").map(Number);
  return numbers?.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

/** Null forgets it. @param {string} name @param {string | number[] | null} value */
export function remember(name, value) {
  if (value === null) view.delete(name);
  else view.set(name, Array.isArray(value) ? value.map((it) => Number(it.toPrecision(10))).join("_") : value);
  // Browsers refuse more than a few changes a second.
  timer ||= setTimeout(() => {
    timer = 0;
    history.replaceState(null, "", view.size ? `#${view}` : location.pathname);
  }, 150);
}

addEventListener("hashchange", () => location.reload());
