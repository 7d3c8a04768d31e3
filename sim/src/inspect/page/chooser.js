/** @file A dialog to pick one of many: a component, a template or an entity. */

import { get } from "./api.js";
import { fill, make } from "./dom.js";
import { prose } from "./format.js";
import { complain } from "./store.js";

/** @import { Rows } from "./api.js" */
/** @typedef {{value: string, label: string, note?: string, detail?: string}} Choice */

/**
 * Gives the value that was picked, or null.
 * @param {string} title @param {(typed: string) => Promise<Choice[]>} find @returns {Promise<string | null>}
 */
function choose(title, find) {
  const input = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search", spellcheck: false });
  const list = make("div", "choices");
  const dialog = make("dialog", { ariaLabel: title }, make("h2", {}, title), input, list);
  /** @type {string | null} */
  let picked = null;
  /** @param {Choice} choice */
  const button = ({ value, label, note, detail }) => {
    const onclick = () => {
      picked = value;
      dialog.close();
    };
    const heading = make("span", "heading", make("strong", {}, label), note && make("span", "note", note));
    return make("button", { value, onclick }, heading, detail && make("span", "doc", ...prose(detail)));
  };
  const show = async () => {
    const typed = input.value;
    const choices = await find(typed);
    if (typed === input.value)
      fill(list, ...choices.map(button), !choices.length && make("p", "empty", "Nothing matches."));
  };
  let shown = show().catch(complain);
  input.oninput = () => (shown = show().catch(complain));
  dialog.onclick = (event) => void (event.target === dialog && dialog.close());
  dialog.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const at = stops.findIndex((stop) => stop === event.target);
    if (event.key === "Enter" && at === 0) shown.then(() => list.querySelector("button")?.click());
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else return;
    event.preventDefault();
  };
  return ask(dialog).then(() => picked);
}

/** @param {string} title @param {Choice[]} choices */
export function chooseAmong(title, choices) {
  return choose(title, async (typed) =>
    choices.filter(({ label }) => label.toLowerCase().includes(typed.trim().toLowerCase())),
  );
}

/** Whether the user goes on. @param {string} warning @param {string} action */
export function confirmLoss(warning, action) {
  const answer = (/** @type {string} */ value) => () => dialog.close(value);
  const buttons = [
    make("button", { id: "keep", onclick: answer("") }, "Cancel"),
    make("button", { id: "discard", onclick: answer("yes") }, action),
  ];
  const dialog = make(
    "dialog",
    { role: "alertdialog", ariaLabel: warning },
    make("h2", {}, "Unsaved edits"),
    make("p", {}, warning),
    make("div", "buttons", ...buttons),
  );
  return ask(dialog).then(() => dialog.returnValue === "yes");
}

/** It settles when the dialog has closed. @param {HTMLDialogElement} dialog */
function ask(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.remove())));
}

/** Gives an id, or "" for the choice that is labelled `none`. @param {string} title @param {string} none */
export function chooseEntity(title, none) {
  return choose(title, async (search) => {
    /** @type {Rows} */
    const { rows } = await get("entities", { search: search.trim() || "has:", limit: 100 });
    const found = rows.map(({ id, name, components }) => ({
      value: id,
      label: name ?? "Entity",
      note: id,
      detail: components.join(", "),
    }));
    return search.trim() ? found : [{ value: "", label: none }, ...found];
  });
}
