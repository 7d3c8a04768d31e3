/** @file What all panels share: the session's state, the selection and the search, and word of their changes. */

import { recalled, remember } from "./address.js";
import { Refusal, get, post } from "./api.js";
import { byId, fill } from "./dom.js";
import { prose } from "./format.js";

/** @import { State } from "./api.js" */
/** @typedef {"silent" | "gone" | "replaced" | null} Trouble Why the state is not known. */

/** For how many milliseconds the inspector may be silent before the page says so. */
const PATIENCE = 2500;

export const store = {
  /** @type {State} */
  state: await get("state"),
  /** @type {string | null} */
  selected: recalled("selected")?.match(/^\d{1,9}v[1-9]\d{0,8}$/)?.[0] ?? null,
  /** What is searched for, once the inspector has understood it. */
  search: "",
  /** @type {Trouble} */
  trouble: null,
};

/**
 * "state" comes with every answer, "step" when a playing world has moved on, and "change" when the
 * world has changed in any other way.
 * @typedef {"state" | "step" | "change" | "selection" | "search"} Topic
 */
const topics = new EventTarget();

/** @param {Topic} topic @param {() => unknown} listener */
export function on(topic, listener) {
  topics.addEventListener(topic, () => listener());
}

/** @param {Topic} topic */
function announce(topic) {
  topics.dispatchEvent(new Event(topic));
}

/** @param {string | null} id */
export function select(id) {
  store.selected = id;
  remember("selected", id);
  announce("selection");
}

/** @param {string} text */
export function highlight(text) {
  if (text === store.search) return;
  store.search = text;
  announce("search");
}

/** @param {State} state @param {boolean} isOwnDoing */
function adopt(state, isOwnDoing) {
  const hasHalted = store.state.mode === "playing" && state.mode !== "playing";
  const isNew = state.revision !== store.state.revision || hasHalted;
  Object.assign(store, { state, trouble: null });
  announce("state");
  if (isNew) announce(state.mode === "playing" && !isOwnDoing ? "step" : "change");
}

/** Commands go one at a time, so that they take effect in the order in which they were given. */
let lastCommand = Promise.resolve();

/** It throws if the command is refused. @param {string} route @param {object} [body] */
export function command(route, body = {}) {
  document.body.ariaBusy = "true";
  const done = lastCommand.then(async () => {
    const state = await post(route, body);
    adopt(state, true);
    if (state.made) select(state.made);
    return state;
  });
  const settled = done.catch(() => {}).then(() => void (settled === lastCommand && (document.body.ariaBusy = null)));
  lastCommand = settled;
  return done;
}

/** For a command that has no better place for its refusal. @param {string} route @param {object} [body] */
export function commandOrToast(route, body) {
  return command(route, body).catch(complain);
}

let toastTimer = 0;

/** @param {string} text @param {string} [className] */
export function toast(text, className = "") {
  const element = Object.assign(byId("toast"), { hidden: false, className });
  fill(element, ...prose(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 6000);
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof Refusal)) throw error;
  if (store.trouble === null) toast(error.message, "bad");
}

/**
 * Keeps a panel up to date, with one request at a time. `now` refreshes it as soon as can be, and
 * `soon` once it has had its rest.
 * @param {string} id The panel's. It is marked as busy while what it shows is known to be out of date.
 * @param {() => Promise<void>} refresh @param {() => number} rest In milliseconds.
 */
export function follower(id, refresh, rest) {
  let [isRunning, isStale, isUrgent, wake] = [false, false, false, () => {}];
  async function soon() {
    isStale = true;
    if (isRunning) return;
    isRunning = true;
    while (isStale) {
      isStale = isUrgent = false;
      await refresh().catch(complain).catch(reportError);
      if (isUrgent) continue;
      byId(id).ariaBusy = null;
      await new Promise((resolve) => setTimeout((wake = () => resolve(null)), rest()));
    }
    isRunning = false;
  }
  function now() {
    isUrgent = true;
    byId(id).ariaBusy = "true";
    wake();
    soon();
  }
  on("step", soon);
  on("change", now);
  return { now, soon };
}

/** How many milliseconds a panel rests in a busy run, which its drawing would slow. @param {number} most */
export function busyRest(most) {
  return Math.min(most / 20 + (most * store.state.entities) / 1e6, most);
}

/** @param {Trouble} trouble */
function report(trouble) {
  store.trouble = trouble;
  announce("state");
}

/** Asks for the state for as long as the page is open. A page that is not seen asks nothing. */
export async function poll() {
  announce("state");
  announce("change");
  document.addEventListener("visibilitychange", () => document.hidden || announce("change"));
  for (;;) {
    const { mode, busy } = store.state;
    await new Promise((resolve) =>
      setTimeout(resolve, mode !== "playing" ? 500 : busy ? Math.max(busyRest(2000), 300) : 100),
    );
    if (document.hidden) continue;
    const [before, watchdog] = [lastCommand, setTimeout(() => report(store.trouble ?? "silent"), PATIENCE)];
    await before;
    const answer = await get("state").catch((error) => error);
    clearTimeout(watchdog);
    if (answer instanceof Error) report(answer instanceof Refusal && answer.status === 403 ? "replaced" : "gone");
    else if (before === lastCommand) adopt(answer, false);
  }
}
