// The page's state: what the user has placed, painted and chosen, with undo. It survives a reload.

import { WorkStorage } from "./storage.js";

const MOST_UNDONE = 200;
const MOST_SAVED_STEPS = 10;
/** @type {Scale} */
export const NO_SCALE = { unit: null, fitted: [], chosen: null };

/** @type {State} */
const BLANK = {
  mode: "route",
  settings: {
    cost: "steps",
    neighbors: 4,
    cut_corners: false,
    max_slope: "",
    max_ground_slope: "",
    max_climb: "",
    max_drop: "",
    speeds: [],
  },
  paint: null,
  waypoints: [],
  sources: [],
  reverse: false,
  catchments: false,
  levels: "",
  tiles: [],
  heading: "right",
};

/** The value of the box with this name. @param {State} state @param {string} name @returns {unknown} */
export function valueOf({ settings, levels }, name) {
  if (name.startsWith("speed-")) return settings.speeds[Number(name.slice("speed-".length))];
  return name === "levels" ? levels : settings[/** @type {keyof Settings} */ (name)];
}

/** The change that gives that box a value. @param {State} state @param {string} name @param {unknown} value @returns {Partial<State>} */
export function withValue({ settings }, name, value) {
  if (name === "levels") return { levels: String(value) };
  if (!name.startsWith("speed-")) return { settings: { ...settings, [name]: value } };
  const speeds = settings.speeds.with(Number(name.slice("speed-".length)), String(value));
  return { settings: { ...settings, speeds } };
}

/** @param {unknown} one @param {unknown} other */
export function isSame(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

export class Store {
  /** @type {State[]} */
  past = [];
  /** @type {State[]} */
  future = [];
  /** The state as it would be if the pointer let go now. @type {State | null} */
  draft = null;
  /** What the pointer is moving in the draft: "start", "goal" or "source". @type {string | null} */
  moving = null;
  /** The state that the user has chosen to compare with. @type {State | null} */
  pinned = null;
  scale = NO_SCALE;
  /** How often the user has asked for another scale. One that an answer brings does not count. */
  rescales = 0;
  /** The camera at the latest save. @type {number[] | undefined} */
  view;
  /** All strokes by their ids. A state names only its latest, and so stays small. @type {Map<string, Stroke>} */
  strokes = new Map();
  /** The strokes that the server may not have yet, oldest first. @type {Set<Stroke>} */
  unsent = new Set();
  onChange = () => {};

  /** @param {Description} description */
  constructor({ identity, state }) {
    /** What the command line gave. @type {State} */
    this.initial = { ...BLANK, ...state, settings: { ...BLANK.settings, ...state.settings } };
    this.state = this.initial;
    this.storage = new WorkStorage(identity);
    if (this.storage.own) {
      this.state = this.#adopt(this.storage.own);
      this.past = this.storage.own.past.map((each) => ({ ...BLANK, ...each }));
      this.view = this.storage.own.view;
    }
  }

  get shown() {
    return this.draft ?? this.state;
  }

  get isUntouched() {
    return !this.pinned && isSame(this.state, this.initial);
  }

  /**
   * The state that the figures are compared with, or null if it would give the same. One that has
   * no places takes those on the screen.
   */
  get baseline() {
    const { mode, catchments, levels, waypoints, sources } = this.shown;
    const before = { ...(this.pinned ?? this.initial), mode, catchments, levels };
    const isRoute = mode === "route";
    if (
      isRoute ? before.waypoints.length < Math.min(waypoints.length, 2) : !before.sources.length
    ) {
      // A second search for each move would halve the pace of a drag.
      if (this.draft) return null;
      Object.assign(before, { waypoints, sources, reverse: this.shown.reverse });
    }
    Object.assign(before, isRoute ? { sources, reverse: this.shown.reverse } : { waypoints });
    return isSame(before, this.shown) ? null : before;
  }

  /** @param {State | null} state */
  pin(state) {
    this.pinned = state;
    this.#become(this.state);
  }

  /** Undo leaves the scale alone. @param {Scale} scale @param {Partial<State>} changes */
  rescale(scale, changes = {}) {
    this.scale = scale;
    this.rescales++;
    this.commit(changes);
  }

  /** @param {Omit<Stroke, "id" | "before">} shape */
  paint(shape) {
    const stroke = { ...shape, id: crypto.randomUUID(), before: this.state.paint };
    this.#add(stroke);
    this.commit({ paint: stroke.id });
  }

  /** @param {Work} work */
  restore(work) {
    const state = this.#adopt(work);
    this.rescale(this.scale, state);
  }

  startAfresh() {
    this.pinned = null;
    this.rescale(NO_SCALE, this.initial);
  }

  /** @param {Partial<State> | null} changes @param {string | null} moving */
  preview(changes, moving = null) {
    if (changes === null && this.draft === null) return;
    this.draft = changes && { ...this.state, ...changes };
    this.moving = moving;
    this.onChange();
  }

  /** Make a change that can be undone. @param {Partial<State>} changes */
  commit(changes) {
    const next = { ...this.state, ...changes };
    if (!isSame(next, this.state)) {
      this.past = [...this.past.slice(-MOST_UNDONE), this.state];
      this.future = [];
    }
    this.#become(next);
  }

  /** Take back a value that the server has refused, here and in the history. @param {string} name @param {unknown} good */
  retract(name, good) {
    const refused = valueOf(this.state, name);
    const mended = (/** @type {State} */ state) =>
      valueOf(state, name) === refused ? { ...state, ...withValue(state, name, good) } : state;
    const next = mended(this.state);
    this.past = this.past.map(mended);
    if (isSame(this.past.at(-1), next)) this.past.pop();
    this.#become(next);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  save() {
    const { state, pinned, scale, view } = this;
    const past = this.past.slice(-MOST_SAVED_STEPS);
    const used = new Set();
    for (const each of [state, pinned, ...past])
      for (let id = each?.paint; id && !used.has(id); id = this.strokes.get(id)?.before)
        used.add(id);
    const strokes = [...this.strokes.values()].filter(({ id }) => used.has(id));
    return this.storage.save({ state, past, pinned, strokes, scale, view }, this.isUntouched);
  }

  /** Take over saved work, and give its state. @param {Work} work */
  #adopt({ state, pinned = null, strokes = [], scale = NO_SCALE }) {
    for (const stroke of strokes) this.#add(stroke);
    Object.assign(this, { pinned, scale });
    return { ...BLANK, ...state };
  }

  /** @param {Stroke} stroke */
  #add(stroke) {
    this.strokes.set(stroke.id, stroke);
    this.unsent.add(stroke);
  }

  /** @param {State[]} from @param {State[]} to */
  #travel(from, to) {
    const state = from.pop();
    if (state === undefined) return;
    to.push(this.state);
    this.#become(state);
  }

  /** @param {State} state */
  #become(state) {
    this.state = state;
    this.draft = this.moving = null;
    this.save();
    this.onChange();
  }
}
