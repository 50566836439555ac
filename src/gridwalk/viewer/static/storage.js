// Work that outlives the page. A tab saves its own for a reload, and a copy that later tabs offer.

const MOST_KEPT = 5;

export class WorkStorage {
  #key;
  /** This tab's key among the copies. */
  #slot;

  /** @param {string} identity */
  constructor(identity) {
    this.#key = `gridwalk ${identity}`;
    const saved = read(() => sessionStorage, this.#key);
    /** What this tab had before it was reloaded. @type {Work | null} */
    this.own = saved;
    // A duplicated tab inherits the storage of its original, but must not overwrite its copy.
    const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
      performance.getEntriesByType("navigation")
    );
    this.#slot =
      (arrival?.type === "reload" && saved?.slot) || `${this.#key} ${crypto.randomUUID()}`;
  }

  /** The work of other tabs on the same map, newest first. @returns {(Work & {slot: string, time: number})[]} */
  others() {
    try {
      return Object.keys(localStorage)
        .filter((slot) => slot.startsWith(this.#key) && slot !== this.#slot)
        .map((slot) => ({ time: 0, ...read(() => localStorage, slot), slot }))
        .sort((one, other) => other.time - one.time);
    } catch {
      return [];
    }
  }

  /** @param {Work} work @param {boolean} isUntouched @returns {boolean} Whether it is saved. */
  save(work, isUntouched) {
    const record = JSON.stringify({ ...work, slot: this.#slot, time: Date.now() });
    try {
      sessionStorage.setItem(this.#key, record);
      if (isUntouched) {
        localStorage.removeItem(this.#slot);
        return true;
      }
      if (localStorage.getItem(this.#slot) === null)
        for (const { slot } of this.others().slice(MOST_KEPT - 1)) localStorage.removeItem(slot);
      localStorage.setItem(this.#slot, record);
      return true;
    } catch {
      // The browser's storage is full, or turned off.
      return false;
    }
  }
}

/** @param {() => Storage} storage @param {string} key */
function read(storage, key) {
  try {
    return JSON.parse(storage().getItem(key) ?? "null");
  } catch {
    return null;
  }
}
