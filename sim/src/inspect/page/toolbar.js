/** @file The bar at the top: time, undo and saving. */

import { confirmLoss } from "./chooser.js";
import { byId, download, fill, icon, iconButton, make, say } from "./dom.js";
import { grouped, prose, rounded } from "./format.js";
import { command, commandOrToast, complain, on, store, toast } from "./store.js";

const SPEEDS = [1, 5, 20, 60, 300];
const MODES = { editing: "Editing", playing: "Playing a copy", paused: "Paused in a copy" };
const TROUBLES = {
  silent: "The inspector does not answer. Its process may be suspended, or in a very long step.",
  gone: "The inspector does not answer. Its process may have ended.",
  replaced: "This address is old: the inspector has started again. Open the address that it printed.",
};

export function startToolbar() {
  const toggle = () => commandOrToast(store.state.mode === "playing" ? "pause" : "play");
  const play = make("button", { id: "play", className: "primary", title: "Space", onclick: toggle });
  const step = routeButton("step", "One step (.)");
  const stop = Object.assign(iconButton("stop", "Stop, and go back to the world as it was edited", stopRun), {
    id: "stop",
  });
  const restart = make(
    "button",
    { id: "restart", title: "Set the model up again, with the parameters and the seed", onclick: restartRun },
    icon("restart"),
    "Restart",
  );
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
    make("div", "time", play, step, stop, has_model && restart, speed, make("span", "readout", clock, rate)),
    make("div", "side end", undo, redo, scene, has_model && checkpoint),
  );

  on("state", () => {
    const { state, trouble } = store;
    const verb = state.mode === "playing" ? "pause" : "play";
    if (play.dataset.verb !== verb) fill(play, icon(verb), verb === "play" ? "Play" : "Pause");
    play.dataset.verb = verb;
    document.body.dataset.mode = trouble ? "lost" : state.mode;
    say(mode, trouble ? "No answer" : MODES[state.mode]);
    say(clock, `step ${grouped(state.step)}`);
    say(rate, state.rate === null || trouble ? "" : `${rounded(state.rate, 3)}/s`);
    if (document.activeElement !== speed) speed.value = String(state.speed ?? "");
    play.disabled = step.disabled = state.obstacle !== null;
    stop.disabled = state.mode === "editing";
    Object.assign(undo, { disabled: state.undo === null, title: `Undo ${state.undo ?? ""} (Ctrl+Z)` });
    Object.assign(redo, { disabled: state.redo === null, title: `Redo ${state.redo ?? ""} (Ctrl+Shift+Z)` });
    scene.classList.toggle("unsaved", state.unsaved);
    restart.classList.toggle("pending", state.pending);
    showBanner();
  });
}

async function stopRun() {
  const warning = "Stop goes back to the start of the run, and drops the edits that you have made since.";
  if (!store.state.unsaved_in_run || (await confirmLoss(warning, "Stop anyway"))) await commandOrToast("stop");
}

export async function restartRun() {
  const warning = "Restart sets the model up again, and drops your edits.";
  if (!store.state.unsaved || (await confirmLoss(warning, "Restart anyway"))) await commandOrToast("restart");
}

/** @param {"step" | "undo" | "redo"} route @param {string} title */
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
  const text = store.trouble ? TROUBLES[store.trouble] : stopped;
  const banner = Object.assign(byId("banner"), { hidden: !text, className: failed || store.trouble ? "bad" : "" });
  if (text) fill(banner, ...prose(text));
}

async function saveScene() {
  const { scene_file, title } = store.state;
  if (scene_file !== null) return command("save-scene").then(() => toast(`Saved ${scene_file}`));
  download(`${title}.yaml`, "application/yaml", (await command("download-scene")).yaml ?? "");
}

async function saveCheckpoint() {
  await command("save-checkpoint");
  toast(`Saved ${store.state.checkpoint_file}`);
}
