/** @file What controls and panels are made of: boxes, links, and a line for refusals. */

import { Refusal } from "./api.js";
import { fill, make } from "./dom.js";
import { prose } from "./format.js";
import { select, store } from "./store.js";

/** @import { Link } from "./api.js" */
/** @import { Piece } from "./dom.js" */
/** @typedef {(work: Promise<unknown>) => Promise<boolean>} Attempt Shows why the work was refused, if it was. */

/** A place for refusals. @returns {[HTMLElement, Attempt]} */
export function messageLine() {
  const element = make("p", { className: "message", role: "alert" });
  /** @type {Attempt} */
  const attempt = async (work) => {
    const error = await work.then(() => null).catch((error) => error);
    if (error !== null && !(error instanceof Refusal)) throw error;
    fill(element, ...prose(error?.message ?? ""));
    return error === null;
  };
  return [element, attempt];
}

/** @param {Link} target */
export function link({ id, name }) {
  return make(
    "button",
    { className: "link", onclick: () => select(id) },
    make("span", "name", name ?? "Entity"),
    make("span", "id", id),
  );
}

/**
 * @param {() => boolean} get @param {(on: boolean) => Promise<unknown>} set
 * @param {{label: string, isLocked?: boolean}} context @returns {Piece}
 */
export function checkbox(get, set, { label, isLocked = false }) {
  const element = make("input", { type: "checkbox", disabled: isLocked, ariaLabel: label });
  const update = () => void (element.checked = get());
  element.onchange = () => set(element.checked).then((isDone) => isDone || update());
  return { element, update };
}

/**
 * Enter or leaving it writes what was typed, and Escape takes it back. A text that is refused stays, to be mended,
 * and the refusal gives the value that still holds.
 * @param {(isFocused: boolean) => string} get @param {(text: string) => Promise<boolean>} set
 * @param {{label: string, isLocked?: boolean}} context
 */
export function textBox(get, set, { label, isLocked = false }) {
  // A one-line box would drop the line breaks of a text that has some.
  const properties = { readOnly: isLocked, ariaLabel: label, spellcheck: false };
  const element = get(true).includes("\n")
    ? make("textarea", properties)
    : make("input", { ...properties, type: "text" });
  let isTyped = false;
  const show = () => {
    const text = get(document.activeElement === element);
    if (!isTyped && element.value !== text) element.value = text;
  };
  const message = () => element.closest(".field, .panel")?.querySelector(".message");
  const settle = () => {
    [isTyped, element.ariaInvalid, element.dataset.text] = [false, null, "written"];
    message()?.replaceChildren();
  };
  element.dataset.text = "written";
  element.oninput = () => ([isTyped, element.dataset.text] = [true, "typed"]);
  element.onchange = async () => {
    const typed = element.value;
    if (!isTyped) return;
    element.dataset.text = "written";
    if (await set(typed)) {
      if (element.value === typed) settle();
    } else {
      [element.ariaInvalid, element.dataset.text] = ["true", "typed"];
      message()?.append(
        make("span", "still", "It is still ", make("code", {}, get(true) || "empty"), ". Escape brings that back."),
      );
    }
  };
  element.onfocus = () => {
    show();
    element.select();
  };
  element.onkeydown = ({ key }) => {
    if (key !== "Escape") return;
    settle();
    show();
  };
  const update = () => void ((store.state.mode === "playing" && document.activeElement === element) || show());
  return { element, update };
}
