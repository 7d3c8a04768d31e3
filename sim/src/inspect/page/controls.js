/** @file A fitting control for each shape. The kernel judges every value; a refusal appears beside its field. */

import { Refusal } from "./api.js";
import { chooseEntity } from "./chooser.js";
import { group, icon, iconButton, keyed, make } from "./dom.js";
import { bitsOf, counted, idOf, prose, rounded } from "./format.js";
import { checkbox, link, messageLine, textBox } from "./inputs.js";

/** @import { EnumShape, ListShape, MapShape, RecordShape, Shape } from "./api.js" */
/** @import { Piece } from "./dom.js" */
/** @import { Attempt } from "./inputs.js" */
/** @import { Context, Place } from "./place.js" */

/** How many items of a list or a map appear at a time. */
const PAGE = 12;

/**
 * A control with its label, its doc comment and its refusals.
 * @param {Shape} shape @param {Place} place @param {Context} context
 * @param {{label?: Node | string, doc?: string, action?: (attempt: Attempt) => Node}} [extras] @returns {Piece}
 */
export function field(shape, place, context, { label, doc, action } = {}) {
  const [message, attempt] = messageLine();
  const parts = control(shape, place, context, attempt);
  const row = group(
    label === undefined ? "field bare" : "field",
    label !== undefined && make("span", "label", label),
    group("control", parts.inline, !context.isLocked && action?.(attempt)),
    message,
    doc && make("p", "doc", ...prose(doc)),
    parts.below,
  );
  row.element.dataset.field = context.label;
  return row;
}

/**
 * What goes beside the label, and what goes below it.
 * @param {Shape} shape @param {Place} place @param {Context} context @param {Attempt} attempt
 * @returns {{inline?: Piece, below?: Piece}}
 */
function control(shape, place, context, attempt) {
  switch (shape.kind) {
    case "bool":
      return {
        inline: checkbox(
          () => place.get() === true,
          (on) => attempt(place.set(on)),
          context,
        ),
      };
    case "integer":
    case "real":
      return { inline: number(shape.kind === "integer", place, context, attempt) };
    case "text":
      return {
        inline: textBox(
          () => place.get() ?? "",
          (text) => attempt(place.set(text)),
          context,
        ),
      };
    case "entity":
      return { inline: reference(place, context, attempt) };
    case "option":
      return option(shape.item, place, context, attempt);
    case "list":
      return list(shape, place, context, attempt);
    case "map":
      return map(shape, place, context, attempt);
    case "record":
      return record(shape, place, { ...context, enclosing: [shape, ...context.enclosing] }, attempt);
    case "enum":
      return choice(shape, place, { ...context, enclosing: [shape, ...context.enclosing] }, attempt);
    case "enclosing":
      return control(
        context.enclosing[shape.levels],
        place,
        { ...context, enclosing: context.enclosing.slice(shape.levels + 1) },
        attempt,
      );
    default:
      return { inline: anyValue(place, context, attempt) };
  }
}

/** @param {Context} context @param {string | number} name @returns {Context} */
function below(context, name) {
  return { ...context, label: `${context.label}.${name}` };
}

/** It shows all its digits only while it has the focus. @param {Place} place @param {Context} context @param {Attempt} attempt */
function numberBox(place, context, attempt) {
  /** @param {boolean} isFocused */
  const text = (isFocused, value = place.get()) =>
    typeof value === "number" && !isFocused && !Number.isInteger(value) ? rounded(value, 6) : String(value ?? "");
  const box = textBox(text, (typed) => attempt(place.set(typed)), context);
  box.element.classList.add("number");
  return box;
}

/** @param {boolean} isWhole @param {Place} place @param {Context} context @param {Attempt} attempt */
function number(isWhole, place, context, attempt) {
  const [box, { range }] = [numberBox(place, context, attempt), context];
  if (range === null) return box;
  const { low, high } = range;
  const hint = make("span", "note", low === null || high === null ? range.text : `${rounded(low)} to ${rounded(high)}`);
  box.element.title = hint.title = range.text;
  if (low === null || high === null) return group("ranged", box, hint);
  const step = isWhole ? 1 : 10 ** Math.floor(Math.log10((high - low) / 100));
  const slider = make("input", {
    type: "range",
    min: String(low),
    max: String(high),
    step: String(step),
    disabled: context.isLocked,
  });
  let isHeld = false;
  slider.ariaLabel = `${context.label}, ${range.text}`;
  slider.oninput = () => ([isHeld, box.element.value] = [true, slider.value]);
  slider.onchange = () => attempt(place.set(slider.value)).then(() => (isHeld = false));
  const update = () => void (isHeld || (slider.value = String(place.get())));
  return group(
    "ranged",
    { element: box.element, update: () => isHeld || box.update() },
    { element: slider, update },
    hint,
  );
}

/** @param {Place} place @param {Context} context @param {Attempt} attempt */
function reference(place, context, attempt) {
  const target = () => {
    const id = idOf(place.get() ?? 0);
    return { id, name: context.nameOf(id) };
  };
  const pick = async () => {
    const id = await chooseEntity(`Point ${context.label} at`, "Nothing");
    if (id !== null) await attempt(place.set(id ? bitsOf(id) : 0));
  };
  return keyed("line", target, () => {
    const { id, name } = target();
    return [
      name === undefined ? make("span", "note", "no entity") : link({ id, name }),
      !context.isLocked && iconButton("pencil", "Choose an entity", pick),
    ];
  });
}

/** @param {Place} place @param {Context} context @param {Attempt} attempt */
function anyValue(place, context, attempt) {
  /** @param {string} typed */
  const write = async (typed) => {
    try {
      return place.set(JSON.parse(typed));
    } catch {
      throw new Refusal('expected JSON, such as 1.5, "text" or [1, 2]', 400);
    }
  };
  return textBox(
    () => JSON.stringify(place.get() ?? null),
    (typed) => attempt(write(typed)),
    context,
  );
}

/** @param {Shape} item @param {Place} place @param {Context} context @param {Attempt} attempt */
function option(item, place, context, attempt) {
  const isSome = () => (place.get() ?? null) !== null;
  const toggle = (/** @type {boolean} */ on) =>
    attempt(on ? place.setFresh(item, (Some) => ({ Some })) : place.set(null));
  // It is made only when there is a value, since a type may contain itself.
  const content = () => control(item, place.content(), context, attempt);
  return {
    inline: group(
      "line",
      checkbox(isSome, toggle, { ...context, label: `${context.label} has a value` }),
      keyed("line", isSome, () => [isSome() ? content().inline : make("span", "note", "none")]),
    ),
    below: keyed("wrapper", isSome, () => [isSome() && content().below]),
  };
}

/** The rows of `keys`, a page more at each click. @param {() => string[]} keys @param {(key: string) => Piece} row */
function paged(keys, row) {
  let most = PAGE;
  const rest = () => keys().length - most;
  const showMore = () => {
    most *= 4;
    piece.update();
  };
  const piece = keyed(
    "nested",
    () => [keys().slice(0, most), rest()],
    () => [
      ...keys().slice(0, most).map(row),
      rest() > 0 && make("button", { className: "link", onclick: showMore }, `${rest()} more`),
    ],
  );
  return piece;
}

/** @param {() => string[]} keys @param {string} one @param {string} many */
function size(keys, one, many) {
  return keyed(
    "note grow",
    () => keys().length,
    () => [counted(keys().length, one, many)],
  );
}

/** @param {ListShape} shape @param {Place} place @param {Context} context @param {Attempt} attempt */
function list({ item, length }, place, context, attempt) {
  if (length !== null && length <= 4 && ["integer", "real"].includes(item.kind)) {
    return {
      inline: vector(
        Array.from({ length }, (_, at) => String(at)),
        false,
        place,
        context,
        attempt,
      ),
    };
  }
  const [keys, canGrow] = [() => Object.keys(place.get() ?? []), length === null && !context.isLocked];
  const add = () => attempt(place.setFresh(item, (fresh) => [...place.get(), fresh]));
  /** @param {string} at */
  const row = (at) => {
    const remove = () =>
      iconButton("cross", "Remove this item", () => attempt(place.set(place.get().toSpliced(Number(at), 1))));
    return field(item, place.child(at), below(context, at), { label: at, action: canGrow ? remove : undefined });
  };
  return {
    inline: group("line", size(keys, "item", "items"), canGrow && iconButton("plus", "Add an item", add)),
    below: paged(keys, row),
  };
}

/** Whether it is written as a scalar, and so can be the name of a map's entry. @param {Shape} shape @returns {boolean} */
function isScalar(shape) {
  if (shape.kind === "record") return shape.form === "transparent" && isScalar(shape.fields[0].shape);
  if (shape.kind === "enum") return shape.variants.every(({ fields }) => !fields.length);
  return ["bool", "integer", "real", "text", "entity"].includes(shape.kind);
}

/** @param {MapShape} shape @param {Place} place @param {Context} context @param {Attempt} attempt */
function map({ key, item }, place, context, attempt) {
  if (!isScalar(key)) return { inline: anyValue(place, context, attempt) };
  const keys = () => Object.keys(place.get() ?? {});
  const name = make("input", { type: "text", placeholder: "new key", ariaLabel: `A new key of ${context.label}` });
  const add = async () => {
    if (keys().includes(name.value)) throw new Refusal("it has that key already", 400);
    await place.setFresh(item, (fresh) => ({ ...place.get(), [name.value]: fresh }));
    name.value = "";
  };
  name.onkeydown = ({ key }) => void (key === "Enter" && attempt(add()));
  /** @param {string} label */
  const row = (label) => {
    const without = () => Object.fromEntries(Object.entries(place.get()).filter(([other]) => other !== label));
    const action = () => iconButton("cross", "Remove this entry", () => attempt(place.set(without())));
    return field(item, place.child(label), below(context, label), { label, action });
  };
  const adding = context.isLocked ? [] : [name, iconButton("plus", "Add an entry", () => attempt(add()))];
  return { inline: group("line", size(keys, "entry", "entries"), ...adding), below: paged(keys, row) };
}

/** @param {string[]} axes @param {boolean} areNamed @param {Place} place @param {Context} context @param {Attempt} attempt */
function vector(axes, areNamed, place, context, attempt) {
  const box = (/** @type {string} */ axis, /** @type {number} */ at) =>
    group("axis", areNamed && make("span", {}, axis), numberBox(place.child(at), below(context, axis), attempt));
  return group("vector", ...axes.map(box));
}

/**
 * @param {RecordShape} shape @param {Place} place @param {Context} context @param {Attempt} attempt
 * @returns {{inline?: Piece, below?: Piece}}
 */
function record({ form, fields }, place, context, attempt) {
  const inside = (/** @type {RecordShape["fields"][0]} */ { range, runtime }) => ({
    ...context,
    range: range ?? context.range,
    isLocked: context.isLocked || runtime,
  });
  if (form === "transparent") return control(fields[0].shape, place, inside(fields[0]), attempt);
  if (form === "vector" && fields.every(({ shape }) => ["integer", "real"].includes(shape.kind))) {
    return {
      inline: vector(
        fields.map(({ name }) => name),
        true,
        place,
        context,
        attempt,
      ),
    };
  }
  const rows = fields.map((it, at) => {
    const label = make(
      "span",
      { title: it.name },
      it.name,
      it.runtime && make("span", { className: "lock", title: "Run-time only" }, icon("lock")),
    );
    return field(it.shape, place.child(form === "named" ? it.name : at), below(inside(it), it.name), {
      label,
      doc: it.doc,
    });
  });
  return { below: group("nested", ...rows) };
}

/** @param {EnumShape} shape @param {Place} place @param {Context} context @param {Attempt} attempt */
function choice({ variants }, place, context, attempt) {
  const name = () => (typeof place.get() === "string" ? place.get() : Object.keys(place.get() ?? {})[0]);
  const options = variants.map((variant) => new Option(variant.name));
  const element = make("select", { disabled: context.isLocked, ariaLabel: context.label }, ...options);
  const update = () => void (element.value !== name() && (element.value = name()));
  element.onchange = async () => {
    const variant = variants[element.selectedIndex];
    if (!(await attempt(place.setFresh(variant, (fields) => ({ [variant.name]: fields }))))) update();
  };
  const contents = () => {
    const variant = variants.find((it) => it.name === name());
    if (!variant) return [];
    const parts = record(variant, place.child(variant.name), below(context, variant.name), attempt);
    return [
      variant.doc && make("p", "doc", ...prose(variant.doc)),
      parts.inline && group("nested", parts.inline),
      parts.below,
    ];
  };
  return { inline: { element, update }, below: keyed("wrapper", name, contents) };
}
