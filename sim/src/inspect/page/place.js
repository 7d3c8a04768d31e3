/** @file A part of a component's value, which a control reads and writes. */

/** @import { Range, Shape } from "./api.js" */

/**
 * What holds for a part because of what lies around it.
 * @typedef {object} Context
 * @property {Shape[]} enclosing The records and enums around it, nearest first.
 * @property {Range | null} range
 * @property {boolean} isLocked Whether it is run-time only, or only kept.
 * @property {string} label
 * @property {(id: string) => string | null | undefined} nameOf It is undefined if the entity is gone.
 */

export class Place {
  /**
   * @param {() => any} get
   * @param {(path: string[], value: any) => Promise<unknown>} send Writes at a path below this place.
   */
  constructor(get, send) {
    this.get = get;
    this.send = send;
  }

  /** @param {any} value */
  set(value) {
    return this.send([], value);
  }

  /**
   * Sets a new value of a shape: its default, or if it has none then the first variant of each enum.
   * @param {Shape} shape @param {(fresh: any) => any} wrap Makes this place's value from it.
   */
  setFresh(shape, wrap) {
    return this.set(wrap(null)).catch(() => this.set(wrap(firstVariants(shape))));
  }

  /** @param {string | number} step */
  child(step) {
    const name = String(step);
    // A route's path cannot spell such a key, so the whole map is written.
    const isSpellable = name !== "" && !name.includes(".");
    /** @type {Place["send"]} */
    const send = (path, value) =>
      isSpellable ? this.send([name, ...path], value) : this.set(replaced(this.get(), [name, ...path], value));
    return new Place(() => this.get()?.[name], send);
  }

  /** What an option holds. It is written as itself, unless that could be taken for an option. */
  content() {
    const isWrapped = () => Object.keys(this.get() ?? {}).join() === "Some";
    return new Place(
      () => (isWrapped() ? this.get().Some : this.get()),
      (path, value) =>
        path.length ? this.send(isWrapped() ? ["Some", ...path] : path, value) : this.set({ Some: value }),
    );
  }
}

/** @param {any} whole @param {string[]} path @param {any} value @returns {any} */
function replaced(whole, [step, ...rest], value) {
  if (step === undefined) return value;
  const part = replaced(whole[step], rest, value);
  return Array.isArray(whole) ? whole.with(Number(step), part) : { ...whole, [step]: part };
}

/** Null, which stands for the default, wherever there is no enum. @param {Shape} shape @returns {any} */
export function firstVariants(shape) {
  if (shape.kind === "enum") return { [shape.variants[0].name]: firstVariants(shape.variants[0]) };
  if (shape.kind === "list" && shape.length) return Array(shape.length).fill(firstVariants(shape.item));
  if (shape.kind !== "record") return null;
  const given = shape.fields
    .map((field) => [field.name, firstVariants(field.shape)])
    .filter(([, value]) => value !== null);
  if (!given.length) return null;
  return shape.form === "transparent" ? given[0][1] : Object.fromEntries(given);
}
