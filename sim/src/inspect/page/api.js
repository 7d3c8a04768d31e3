/** @file The inspector's JSON routes, and what they answer. Paths are relative, and so carry the token. */

/**
 * @typedef {object} State
 * @property {string} title
 * @property {boolean} has_model
 * @property {"editing" | "paused" | "playing"} mode
 * @property {number} step
 * @property {number} entities
 * @property {number} revision
 * @property {number | null} speed
 * @property {number | null} rate
 * @property {boolean} busy
 * @property {string | null} obstacle
 * @property {boolean} failed
 * @property {string | null} undo
 * @property {string | null} redo
 * @property {boolean} unsaved
 * @property {boolean} unsaved_in_run
 * @property {boolean} pending
 * @property {number | null} run
 * @property {number} earlier_runs
 * @property {string | null} scene_file
 * @property {string | null} checkpoint_file
 * @property {string} [made]
 * @property {string} [yaml]
 */

/**
 * @typedef {{low: number | null, high: number | null, text: string}} Range
 * @typedef {{name: string, doc: string, runtime: boolean, range: Range | null, shape: Shape}} Field
 * @typedef {{kind: "record", name: string, doc: string, form: string, fields: Field[]}} RecordShape
 * @typedef {{kind: "enum", variants: RecordShape[]}} EnumShape
 * @typedef {{kind: "list", item: Shape, length: number | null}} ListShape
 * @typedef {{kind: "map", key: Shape, item: Shape}} MapShape
 * @typedef {{kind: "bool" | "integer" | "real" | "text" | "entity" | "any"} | {kind: "option", item: Shape}
 *   | {kind: "enclosing", levels: number} | RecordShape | EnumShape | ListShape | MapShape} Shape
 * @typedef {{name: string, doc: string, requires: string[], shape: Shape, has_default: boolean}} Schema
 */

/**
 * @typedef {{id: string, name: string | null}} Link
 * @typedef {{field: string, wanted: string, required: boolean, count: number, targets: Link[]}} Binding
 * @typedef {Schema & {value: any, enabled: boolean, active: boolean, bindings: Binding[]}} Component
 * @typedef {Link & {enabled: boolean, active: boolean, ancestors: Link[], tags: string[],
 *   components: Component[], kept: {name: string, value: any}[], events: {name: string, muted: boolean}[],
 *   references: Record<string, string | null>}} Entity
 * @typedef {Link & {depth: number, has_children: boolean, open: boolean, enabled: boolean, active: boolean,
 *   tags: string[], components: string[]}} Row
 * @typedef {{total: number, offset: number, rows: Row[]}} Rows
 */

/**
 * @typedef {object} Frame
 * @property {number} one_in
 * @property {number[] | null} bounds
 * @property {number[] | null} depth
 * @property {number[] | null} mark
 * @property {number[]} slots
 * @property {number[]} generations
 * @property {number[]} x
 * @property {number[]} y
 * @property {number[]} z
 * @property {(number | null)[]} colours
 * @property {string[]} words
 * @property {number[]} inactive
 * @property {number} sampled
 * @property {number[] | null} matches
 * @property {number} matches_one_in
 * @property {{edges: number[][], around: string | null, hops: number | null, settled: boolean} | null} network
 */

/**
 * @typedef {{x: string | null, y: string | null, z: string | null, colour: string | null, relative: boolean,
 *   y_down: boolean}} Suggestion
 * @typedef {{numbers: string[], colours: string[], grids: string[], cells: {component: string, field: string}[],
 *   networks: string[], has_hierarchy: boolean, suggested: Suggestion}} Fields
 * @typedef {{number: number, parameters: Record<string, string>, seed: string, entities: number | null,
 *   changes: {after_step: number, parameter: string, value: string}[], edited: boolean, command: string | null}} Run
 */

/** An answer that is not a success. Its status is 0 if there was no answer at all. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [options] */
async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Refusal("the inspector does not answer", 0);
  });
  const answer = await response.json().catch(() => ({ error: `the answer was ${response.status}` }));
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

/**
 * Parameters that are null or undefined are left out.
 * @param {string} route @param {Record<string, unknown>} [parameters] @returns {Promise<any>}
 */
export function get(route, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return call(`${route}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`);
}

/** @param {string} route @param {object} body @returns {Promise<State>} */
export function post(route, body) {
  return call(route, { method: "POST", body: JSON.stringify(body) });
}
