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
  constructor({ identity, state }) {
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

  /** Take back values that the server has refused, here and in the history. @param {Partial<State>} good */
  retract(good) {
    const text = (/** @type {State} */ state) => JSON.stringify([state.settings, state.levels]);
    const refused = text(this.state);
    const next = { ...this.state, ...good };
    this.past = this.past.map((state) => (text(state) === refused ? { ...state, ...good } : state));
    if (JSON.stringify(this.past.at(-1)) === JSON.stringify(next)) this.past.pop();
    this.#become(next);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * Each tab saves to storage of its own. Once the server has stopped, the state also goes where a
   * new tab will find it.
   */
  save(isServerGone = false) {
    const record = JSON.stringify({
      state: this.state,
      past: this.past.slice(-10),
      view: this.view,
    });
    try {
      sessionStorage.setItem(this.#key, record);
      if (isServerGone) localStorage.setItem(this.#key, record);
      return true;
    } catch {
      // The browser's storage is full, or turned off.
      return false;
    }
  }

  #load() {
    try {
      const record = sessionStorage.getItem(this.#key) ?? localStorage.getItem(this.#key);
      localStorage.removeItem(this.#key);
      return JSON.parse(record ?? "null");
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
