/** @file Making elements. A string always becomes a text node: nothing in the page parses markup. */

/** @typedef {Node | string | false | null | undefined} Child */

/** Outlines on a square of 16. */
const ICONS = {
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M4 3h2v10H4zM10 3h2v10h-2z",
  step: "M3.5 3v10l7-5zM13 3v10",
  stop: "M3.5 3.5h9v9h-9z",
  restart: "M13 8a5 5 0 1 1-1.6-3.7M12 1.8v3H9",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
  plus: "M8 3v10M3 8h10",
  cross: "m4.5 4.5 7 7M11.5 4.5l-7 7",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.7 9h6.6l.7-9",
  template: "m8 2 5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6",
  chevron: "m6 4 4 4-4 4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  pencil: "m3 13 .6-3L11 2.6 13.4 5 6 12.4z",
  lock: "M4 7.5h8v6H4zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]> | string} [properties] Or a class name.
 * @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** Leaves an unchanged text alone, so that nothing is drawn again. @param {Node} node @param {string} text */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  fill(element, ...children);
  return element;
}

/** @param {keyof ICONS} name */
export function icon(name) {
  return svg(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: ICONS[name] }),
  );
}

/** @param {keyof ICONS} name @param {string} title @param {() => unknown} onclick */
export function iconButton(name, title, onclick) {
  return make("button", { className: "quiet", title, ariaLabel: title, onclick }, icon(name));
}

/** Has the browser save a text. @param {string} name @param {string} type @param {string} text */
export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A piece of the page that can be brought up to date without being made again, which keeps the focus.
 * @typedef {{element: HTMLElement, update: () => void}} Piece
 */

/**
 * Builds its contents again only when `key` gives something else.
 * @param {string} className @param {() => unknown} key @param {() => (Piece | Child)[]} build @returns {Piece}
 */
export function keyed(className, key, build) {
  const element = make("div", className);
  /** @type {string | undefined} */
  let built;
  /** @type {Piece[]} */
  let pieces = [];
  /** @type {(part: Piece | Child) => part is Piece} */
  const isPiece = (part) => typeof part === "object" && part !== null && "update" in part;
  const update = () => {
    const wanted = JSON.stringify([key()]);
    if (wanted !== built) {
      const parts = build();
      [built, pieces] = [wanted, parts.filter(isPiece)];
      fill(element, ...parts.map((part) => (isPiece(part) ? part.element : part)));
    }
    pieces.forEach((piece) => piece.update());
  };
  return { element, update };
}

/** Pieces that stay as they are. @param {string} className @param {(Piece | Child)[]} parts */
export function group(className, ...parts) {
  return keyed(
    className,
    () => null,
    () => parts,
  );
}
