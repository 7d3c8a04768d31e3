/** @file Keys and clicks that mean the same all over the page. */

import { byId } from "./dom.js";
import { commandOrToast, store } from "./store.js";

/** @type {Record<string, string>} */
const BUTTONS = { " ": "play", ".": "step", "ctrl+s": "save-scene" };
/** @type {Record<string, "undo" | "redo">} */
const ROUTES = { "ctrl+z": "undo", "ctrl+shift+z": "redo", "ctrl+y": "redo" };

export function startKeys() {
  // Space presses only a control that the keyboard has come to.
  let isFocusByPointer = true;
  addEventListener("pointerdown", () => (isFocusByPointer = true), true);
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.key === "Tab") isFocusByPointer = false;
    if (!(target instanceof HTMLElement) || target.closest("dialog")) return;
    const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
    const isInText = target.matches("input[type=text], input[type=search], textarea");
    if (key in ROUTES) {
      // The browser undoes only typing that has not been written to the world.
      if (isInText && target.dataset.text !== "written") return;
      // An edit that is still on its way has not enabled the button yet.
      if (store.state[ROUTES[key]] !== null || document.body.ariaBusy) commandOrToast(ROUTES[key]);
    } else {
      if (!(key in BUTTONS) || (isInText && key !== "ctrl+s")) return;
      if (key === " " && !isFocusByPointer && target.matches("button, input, select")) return;
      // What is being typed is part of what is saved.
      if (key !== "." && target.matches("button, input, select, textarea")) target.blur();
      byId(BUTTONS[key]).click();
    }
    event.preventDefault();
  });

  // Removing something moves the next thing under the pointer, which a double click must not hit.
  let hasRemoved = false;
  /** @param {MouseEvent} event */
  const guard = (event) => {
    if (event.detail > 1 && hasRemoved) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      hasRemoved = event.target instanceof Element && event.target.closest("button:has(.cross, .bin)") !== null;
    }
  };
  addEventListener("click", guard, true);
}
