// The page's state: what the user has placed, painted and chosen, with undo. It survives a reload.

const MOST_UNDONE = 200;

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
  strokes: [],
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

export class Store {
  /** @type {State[]} */
  past = [];
  /** @type {State[]} */
  future = [];
  /** The state as it would be if the pointer let go now. @type {State | null} */
  draft = null;
  /** What the pointer is moving in the draft: "start", "goal" or "source". @type {string | null} */
  moving = null;
  onChange = () => {};
  #key;

  /** @param {Description} description */
  constructor({ identity, run, state }) {
    this.run = run;
    this.#key = `gridwalk ${identity}`;
    /** What the command line gave. @type {State} */
    this.initial = { ...BLANK, ...state, settings: { ...BLANK.settings, ...state.settings } };
    const saved = this.#load();
    /** @type {State} */
    this.state = saved?.state ?? this.initial;
    this.past = saved?.past ?? [];
    /** The camera at the latest save. @type {number[] | undefined} */
    this.view = saved?.view;
  }

  get shown() {
    return this.draft ?? this.state;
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
    if (JSON.stringify(next) !== JSON.stringify(this.state)) {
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
    if (JSON.stringify(this.past.at(-1)) === JSON.stringify(next)) this.past.pop();
    this.#become(next);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /** Each tab saves to storage of its own, and also where a tab of a later server will look. */
  save() {
    const { state, view, run } = this;
    const record = JSON.stringify({ state, view, run, past: this.past.slice(-10) });
    try {
      sessionStorage.setItem(this.#key, record);
      localStorage.setItem(this.#key, record);
      return true;
    } catch {
      // The browser's storage is full, or turned off.
      return false;
    }
  }

  #load() {
    try {
      const [own, latest] = [sessionStorage, localStorage].map((storage) =>
        JSON.parse(storage.getItem(this.#key) ?? "null"),
      );
      return own ?? (latest?.run === this.run ? null : latest);
    } catch {
      return null;
    }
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
