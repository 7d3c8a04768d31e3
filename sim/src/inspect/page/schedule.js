/** @file The schedule: where its time goes, one step's work on each thread, and its plan from top to bottom. */

import { get } from "./api.js";
import { PALETTE } from "./colours.js";
import { byId, fill, make } from "./dom.js";
import { duration, grouped, prose, rounded, ticks } from "./format.js";
import { busyRest, follower, store } from "./store.js";

/**
 * @typedef {{name: string, access: string[], seconds: number | null, rows: number | null}} System
 * @typedef {{kind: string, systems: System[], waits: string | null, not_fused: string | null}} Pass
 * @typedef {{name: string | null, waves: Pass[][]}} Stage
 * @typedef {{name: string, thread: number, start: number, seconds: number}} Span
 * @typedef {{name: string, kind: "system" | "phase", seconds: number}} Cost
 * @typedef {{stages: Stage[], timeline: {step: number, spans: Span[]} | null, ranking: Cost[],
 *   serial_share: number | null}} Schedule
 */

/** What the kernel does in each of its phases. @type {Record<string, string>} */
const PHASES = {
  routing: "taking events to their recipients",
  commands: "spawning, despawning and moving entities",
  sorting: "sorting rows",
  copies: "copying last step's values",
  other: "all else between the systems",
};
const KERNEL = "#8b95a9";

/** Returns what refreshes it. */
export function startSchedule() {
  const panel = byId("schedule");
  const load = async () => {
    if (!panel.hidden) fill(panel, ...picture(await get("schedule")));
  };
  return follower("schedule", load, () => (store.state.busy ? Math.max(busyRest(2500), 1000) : 400)).now;
}

/** @param {Schedule} schedule */
function picture({ stages, timeline, ranking, serial_share }) {
  const passes = stages.flatMap(({ waves }) => waves.flat());
  if (!passes.length) return [make("p", "empty", "There are no systems.")];
  const colourOf = (/** @type {Pass | undefined} */ pass) =>
    pass ? PALETTE[passes.indexOf(pass) % PALETTE.length] : KERNEL;
  // A span is called after a pass's systems, or after one system and a part of its work.
  const passOf = (/** @type {{name: string}} */ { name }) =>
    passes.find(({ systems }) =>
      systems.some(
        (system) => name === system.name || name.startsWith(`${system.name} `) || name.startsWith(`${system.name}: `),
      ),
    );
  /** @param {Pass[]} wave @param {number} at */
  const waveRow = (wave, at) => {
    const label = make("div", "wave-label", `wave ${at + 1}`, wave.length > 1 && make("span", {}, "side by side"));
    return make("div", "wave", label, make("div", "passes", ...wave.map((pass) => passCard(pass, colourOf(pass)))));
  };
  return [
    make(
      "h2",
      {},
      "Time",
      make("span", "note", timeline ? "a step's mean, added up over the threads" : "take a step to see its times"),
    ),
    timeline && costs(ranking, (cost) => colourOf(cost.kind === "system" ? passOf(cost) : undefined)),
    serial_share !== null &&
      make(
        "p",
        { id: "serial-share", className: "doc" },
        make("strong", {}, `The serial share is ${rounded(100 * serial_share, 2)}%.`),
        " So much of the work cannot run side by side, however many cores there are. A system's time includes the kernel's work for it.",
      ),
    timeline && make("h2", {}, "Threads", make("span", "note", `step ${grouped(timeline.step)}`)),
    timeline && lanes(timeline.spans, (span) => colourOf(passOf(span))),
    ...stages.flatMap(({ name, waves }, at) => [
      make("h2", {}, `Stage ${at + 1}`, name !== null && make("span", "note", name)),
      make("div", "stage", ...waves.map(waveRow)),
    ]),
  ];
}

/** @param {Cost[]} ranking @param {(cost: Cost) => string} colourOf */
function costs(ranking, colourOf) {
  const row = (/** @type {Cost} */ cost) => {
    const [{ name, kind, seconds }, bar] = [cost, make("span")];
    Object.assign(bar.style, { width: `${(100 * seconds) / (ranking[0].seconds || 1)}%`, background: colourOf(cost) });
    const label =
      kind === "phase"
        ? make("span", { className: "phase", title: PHASES[name] ?? "" }, `kernel: ${name}`)
        : make("span", {}, name);
    return [label, make("div", "share", bar), make("span", "seconds", duration(seconds))];
  };
  return make("div", { id: "ranking" }, ...ranking.flatMap(row));
}

/** @param {Pass} pass @param {string} colour */
function passCard({ kind, systems, waits, not_fused }, colour) {
  const reason = (/** @type {string} */ label, /** @type {string} */ text) =>
    make("p", "reason", make("b", {}, label), " ", ...prose(text));
  const card = make(
    "div",
    "pass",
    waits && reason(waits === not_fused ? "Waits, and is not fused:" : "Waits:", waits),
    not_fused && not_fused !== waits && reason("Not fused:", not_fused),
    make("span", "kind", kind === "fused" ? `${systems.length} systems, fused` : `${kind} system`),
    ...systems.map(systemRow),
  );
  card.style.setProperty("--colour", colour);
  return card;
}

/** @param {System} system */
function systemRow({ name, access, seconds, rows }) {
  const count = rows ? make("span", "note", `${grouped(Math.round(rows))} rows`) : null;
  const time =
    seconds === null
      ? null
      : make("span", { className: "seconds", title: "A step's mean, added up over the threads" }, duration(seconds));
  return make(
    "div",
    "system",
    make("div", "head", make("strong", {}, name), count, time),
    make("p", "doc", ...prose(access.join(" · "))),
  );
}

/** @param {Span[]} spans The longest first, so that those within them lie on top. @param {(span: Span) => string} colourOf */
function lanes(spans, colourOf) {
  const end = Math.max(...spans.map(({ start, seconds }) => start + seconds)) || 1;
  const percent = (/** @type {number} */ seconds) => `${(100 * seconds) / end}%`;
  /** @param {Span} span */
  const bar = (span) => {
    const element = make(
      "span",
      { className: "span", title: `${span.name}: ${duration(span.seconds)}` },
      span.seconds > end / 25 && span.name,
    );
    Object.assign(element.style, {
      left: percent(span.start),
      width: percent(span.seconds),
      background: colourOf(span),
    });
    return element;
  };
  const mark = (/** @type {number} */ tick) => {
    const element = make("span", "tick", tick ? duration(tick) : "0");
    element.style.left = percent(tick);
    return element;
  };
  const threads = [...new Set(spans.map(({ thread }) => thread))].sort((a, b) => a - b);
  const rows = threads.flatMap((thread) => [
    make("span", "wave-label", thread ? `worker ${thread}` : "caller"),
    make("div", "lane", ...spans.filter((span) => span.thread === thread).map(bar)),
  ]);
  return make("div", "lanes", ...rows, make("span"), make("div", "ruler", ...ticks(0, 0.95 * end, 7).map(mark)));
}
