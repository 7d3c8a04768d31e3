/** @file The parameters, the seed and the population, and the command that repeats the run. */

import { get } from "./api.js";
import { byId, fill, group, icon, keyed, make, say } from "./dom.js";
import { prose } from "./format.js";
import { checkbox, messageLine, textBox } from "./inputs.js";
import { downloadMetrics } from "./runs.js";
import { busyRest, command, complain, follower, store, toast } from "./store.js";
import { restartRun } from "./toolbar.js";

/** @import { Run } from "./api.js" */
/** @import { Piece } from "./dom.js" */

/**
 * @typedef {{value: string, next: string}} Setting
 * @typedef {{name: string, doc: string, kind: string, allowed: string, low: number | null, high: number | null,
 *   optional: boolean, default: string, changeable: boolean, locked: boolean}} Rules
 * @typedef {{about: string, parameters: (Rules & Setting)[], seed: Setting, entities: Setting | null, notes: string[],
 *   run: Run}} Settings
 */

const WHOLE = "a whole number";
const COUNT = {
  kind: WHOLE,
  allowed: "",
  low: null,
  high: null,
  optional: false,
  default: "",
  changeable: false,
  locked: false,
};
/** A slider whose range is this many times its default is finer at its small numbers. */
const WIDE = 20;

/** Returns what refreshes it. */
export function startSettings() {
  /** @type {Settings} */
  let settings;
  const root = keyed(
    "sheet",
    () => settings.entities === null,
    () => sheet(() => settings),
  );
  const load = async () => {
    if (byId("settings").hidden) return;
    settings = await get("settings");
    root.update();
  };
  fill(byId("settings"), root.element);
  return follower("settings", load, () => (store.state.busy ? Math.max(busyRest(10_000), 500) : 500)).now;
}

/** @param {() => Settings} settings */
function sheet(settings) {
  const rows = (/** @type {boolean} */ changeable) =>
    settings().parameters.flatMap((rules, at) =>
      rules.changeable === changeable
        ? [
            row(
              rules,
              () => settings().parameters[at],
              (value) => ({ parameters: { [rules.name]: value } }),
            ),
          ]
        : [],
    );
  /** @param {"seed" | "entities"} name @param {string} doc */
  const count = (name, doc) => {
    const setting = settings()[name];
    return (
      setting &&
      row(
        { ...COUNT, name, doc },
        () => settings()[name] ?? setting,
        (value) => ({ [name]: value }),
      )
    );
  };
  const restart = make("button", { className: "pending", onclick: restartRun }, icon("restart"), "Restart");
  const live = rows(true);
  return [
    group(
      "panel",
      make("p", "doc", ...prose(settings().about)),
      keyed(
        "wrapper",
        () => settings().notes,
        () => settings().notes.map((note) => make("p", "doc warning", ...prose(note))),
      ),
    ),
    live.length > 0 && group("panel", make("div", "head", make("h3", {}, "Change at once")), ...live),
    group(
      "panel",
      group("head", make("h3", {}, "Change on Restart"), {
        element: restart,
        update: () => void (restart.hidden = !store.state.pending),
      }),
      count("seed", "What all random numbers derive from"),
      count("entities", "The population at the start"),
      ...rows(false),
    ),
    repetition(() => settings().run),
  ];
}

/** @param {Rules} rules @param {() => Setting} setting @param {(value: string) => object} wish @returns {Piece} */
function row(rules, setting, wish) {
  const { name, doc, kind, allowed, low, high, optional, locked } = rules;
  const [message, attempt] = messageLine();
  const context = { label: name, isLocked: locked };
  let before = setting().next;
  /** @param {string} value */
  const set = (value) => {
    before = setting().next;
    return attempt(command("settings", wish(value)));
  };
  const box = textBox(() => setting().next, set, context);
  box.element.placeholder = optional ? "none" : "";
  box.element.addEventListener("keydown", (event) => {
    // The world's undo has no settings, so here the keys swap back to the value before.
    if (!(event instanceof KeyboardEvent) || box.element.dataset.text !== "written") return;
    if (!(event.ctrlKey || event.metaKey) || !/^[zy]$/i.test(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    box.element.blur();
    set(before);
  });
  const control =
    kind === "true or false" && !optional
      ? checkbox(
          () => setting().next === "true",
          (on) => set(String(on)),
          context,
        )
      : box;
  const present = make("span", "badge warning");
  const update = () => say(present, setting().value === setting().next ? "" : `now ${setting().value || "none"}`);
  const limits = locked
    ? "It is fixed by the checkpoint."
    : allowed && kind !== "text" && `${allowed[0].toUpperCase()}${allowed.slice(1)}.`;
  const piece = group(
    "field setting",
    group("head", make("span", { className: "label", title: name }, name), { element: present, update }, control),
    low !== null && high !== null && slider(rules, [low, high], setting, box.element, set),
    message,
    make("p", "doc", ...prose(`${doc.replace(/\.$/, "")}. ${limits || ""}`)),
  );
  piece.element.dataset.setting = name;
  return piece;
}

/**
 * @param {Rules} rules @param {number[]} range @param {() => Setting} setting @param {{value: string}} box
 * @param {(value: string) => Promise<boolean>} set @returns {Piece}
 */
function slider(rules, [low, high], setting, box, set) {
  const [isWhole, usual] = [rules.kind === WHOLE, Math.abs(Number(rules.default)) || 1];
  const isWide = high - low > WIDE * usual;
  const place = (/** @type {number} */ value) => (isWide ? Math.asinh(value / usual) : value);
  const step = isWide ? "any" : String(isWhole ? 1 : 10 ** Math.floor(Math.log10((high - low) / 100)));
  const element = make("input", {
    type: "range",
    min: String(place(low)),
    max: String(place(high)),
    step,
    disabled: rules.locked,
  });
  const value = () => {
    const number = isWide ? Number((usual * Math.sinh(element.valueAsNumber)).toPrecision(2)) : element.valueAsNumber;
    return String(Math.min(Math.max(isWhole ? Math.round(number) : number, low), high));
  };
  let isHeld = false;
  element.ariaLabel = `${rules.name}, ${rules.allowed}`;
  element.oninput = () => ([isHeld, box.value, element.ariaValueText] = [true, value(), value()]);
  element.onchange = async () => {
    const isDone = await set(value());
    isHeld = false;
    if (!isDone) box.value = setting().next;
  };
  const update = () => {
    if (isHeld) box.value = value();
    else [element.value, element.ariaValueText] = [String(place(Number(setting().next || low))), setting().next];
  };
  return { element, update };
}

/** @param {() => Run} run */
function repetition(run) {
  const line = make("code", { id: "command" });
  const copy = () =>
    navigator.clipboard.writeText(run().command ?? "").then(
      () => toast("Copied"),
      () => getSelection()?.selectAllChildren(line),
    );
  // A line breaks only before an option.
  const update = () => {
    const text = run().command ?? "";
    if (text !== line.textContent)
      fill(
        line,
        ...text.split(/(?<= )(?=--)|(\n)/).map((part) => (part && part !== "\n" ? make("span", {}, part) : part)),
      );
  };
  const hasCommand = run().command !== null;
  const warning = "No command repeats the edits of this run. Save a checkpoint to keep them.";
  return group(
    "panel",
    make("div", "head", make("h3", {}, "This run")),
    hasCommand && { element: line, update },
    hasCommand &&
      keyed(
        "doc warning",
        () => run().edited,
        () => [run().edited && warning],
      ),
    make(
      "div",
      "line",
      hasCommand && make("button", { onclick: copy }, icon("copy"), "Copy"),
      make(
        "button",
        { id: "csv", onclick: () => downloadMetrics(run().number).catch(complain) },
        icon("download"),
        "Metrics as CSV",
      ),
    ),
  );
}
