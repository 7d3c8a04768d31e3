/** @file The bar at the top: time, undo and saving, with their keys. */

import { get } from "./api.js";
import { byId, fill, icon, iconButton, make, say } from "./dom.js";
import { grouped, prose, rounded } from "./format.js";
import { command, commandOrToast, complain, on, store, toast } from "./store.js";

const SPEEDS = [1, 5, 20, 60, 300];
const MODES = { editing: "Editing", playing: "Playing a copy", paused: "Paused in a copy" };

export function startToolbar() {
  const toggle = () => commandOrToast(store.state.mode === "playing" ? "pause" : "play");
  const play = make("button", { id: "play", className: "primary", title: "Space", onclick: toggle });
  const step = routeButton("step", "One step (.)");
  const stop = routeButton("stop", "Stop, and go back to the world as it was edited");
  const [undo, redo] = [routeButton("undo", "Undo"), routeButton("redo", "Redo")];
  const speed = make(
    "select",
    {
      id: "speed",
      ariaLabel: "Speed",
      onchange: () => commandOrToast("speed", { speed: Number(speed.value) || null }),
    },
    ...SPEEDS.map((limit) => new Option(`${limit} a second`, String(limit))),
    new Option("Full speed", ""),
  );
  const scene = make("button", { id: "save-scene", onclick: () => saveScene().catch(complain) });
  const checkpoint = make(
    "button",
    { id: "save-checkpoint", onclick: () => saveCheckpoint().catch(complain) },
    "Save checkpoint",
  );
  const [mode, clock, rate] = ["mode", "clock", "rate"].map((id) => make("span", { id }));
  const { title, has_model, scene_file, checkpoint_file } = store.state;

  document.title = `${title} · Throng`;
  say(scene, scene_file === null ? "Download scene" : "Save scene");
  scene.title =
    scene_file === null ? "To save to a file, start with --save-scene FILE" : `Write ${scene_file} (Ctrl+S)`;
  checkpoint.title = checkpoint_file === null ? "Start with --checkpoint FILE to save one" : `Write ${checkpoint_file}`;
  checkpoint.disabled = checkpoint_file === null;
  fill(
    byId("toolbar"),
    make("div", "side", make("span", "brand", "throng"), make("h1", {}, title), mode),
    make("div", "time", play, step, stop, speed, make("span", "readout", clock, rate)),
    make("div", "side end", undo, redo, scene, has_model && checkpoint),
  );

  on("state", () => {
    const { state } = store;
    const verb = state.mode === "playing" ? "pause" : "play";
    if (play.dataset.verb !== verb) fill(play, icon(verb), verb === "play" ? "Play" : "Pause");
    play.dataset.verb = verb;
    document.body.dataset.mode = state.mode;
    say(mode, MODES[state.mode]);
    say(clock, `step ${grouped(state.step)}`);
    say(rate, state.rate === null ? "" : `${rounded(state.rate, 3)}/s`);
    if (document.activeElement !== speed) speed.value = String(state.speed ?? "");
    play.disabled = step.disabled = state.obstacle !== null;
    stop.disabled = state.mode === "editing";
    Object.assign(undo, { disabled: state.undo === null, title: `Undo ${state.undo ?? ""} (Ctrl+Z)` });
    Object.assign(redo, { disabled: state.redo === null, title: `Redo ${state.redo ?? ""} (Ctrl+Shift+Z)` });
    scene.classList.toggle("unsaved", state.unsaved);
    showBanner();
  });

  addEventListener("keydown", (event) => {
    const isIn = (/** @type {string} */ selector) => event.target instanceof Element && event.target.closest(selector);
    const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`;
    /** @type {Record<string, HTMLButtonElement>} */
    const buttons = { " ": play, ".": step, "ctrl+z": undo, "ctrl+shift+z": redo, "ctrl+y": redo, "ctrl+s": scene };
    const isTyping = key !== "ctrl+s" && isIn("input[type=text], input[type=search], textarea, dialog");
    if (!buttons[key] || isTyping || (key === " " && isIn("button, input, select, summary"))) return;
    event.preventDefault();
    // What is being typed is part of what is saved.
    if (key === "ctrl+s" && event.target instanceof HTMLElement) event.target.blur();
    buttons[key].click();
  });
}

/** @param {"step" | "stop" | "undo" | "redo"} route @param {string} title */
function routeButton(route, title) {
  return Object.assign(
    iconButton(route, title, () => commandOrToast(route)),
    { id: route },
  );
}

function showBanner() {
  const { obstacle, failed, mode } = store.state;
  const advice = mode === "editing" ? "" : " Stop goes back to the world as it was edited.";
  const stopped = obstacle && `${obstacle[0].toUpperCase()}${obstacle.slice(1)}.${advice}`;
  const text = store.isConnected ? stopped : "The inspector does not answer. Its process may have ended.";
  const banner = Object.assign(byId("banner"), { hidden: !text, className: failed || !store.isConnected ? "bad" : "" });
  if (text) fill(banner, ...prose(text));
}

async function saveScene() {
  const { scene_file, title } = store.state;
  if (scene_file !== null) return command("save-scene").then(() => toast(`Saved ${scene_file}`));
  const href = URL.createObjectURL(new Blob([(await get("scene")).yaml], { type: "application/yaml" }));
  make("a", { href, download: `${title}.yaml` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function saveCheckpoint() {
  await command("save-checkpoint");
  toast(`Saved ${store.state.checkpoint_file}`);
}
