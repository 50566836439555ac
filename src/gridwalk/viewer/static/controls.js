// The panel's boxes and switches, which show the state and change it.

import { all, byId, make, show, write } from "./dom.js";
import { NO_SCALE, valueOf, withValue } from "./store.js";

/** @import { Store } from "./store.js" */

/** @type {Record<string, string>} */
const COST_NAMES = {
  steps: "Steps",
  distance: "Distance",
  tobler: "Walking (Tobler)",
  "tobler-offpath": "Off the path (Tobler)",
  naismith: "Walking (Naismith)",
  "irmischer-clarke": "Irmischer and Clarke",
  herzog: "Energy (Herzog)",
  "llobera-sluckin": "Llobera and Sluckin",
  wheeled: "Wheeled",
};

/** @param {string} text */
function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export class Controls {
  /** A box that keeps its refused text through the next update. @type {HTMLInputElement | undefined} */
  #refused;

  /** @param {Description} description @param {Store} store */
  constructor({ kind, hasHeights, costs = [], classes = [] }, store) {
    this.store = store;
    for (const element of all("[data-for]"))
      element.hidden = !element.dataset.for?.split(" ").includes(kind);
    for (const element of all("[data-needs-heights]")) element.hidden ||= !hasHeights;
    all("[name=cost]")[0].append(
      ...costs.map((value) => make("option", { value }, COST_NAMES[value] ?? value)),
    );
    byId("speeds").hidden = classes.length === 0;
    byId("speed-fields").append(
      ...classes.map(([name, mode], index) => {
        const box = make("input", { name: `speed-${index}`, inputMode: "decimal" });
        return make(
          "label",
          {},
          capitalized(name) + (mode && !/^walking$/i.test(mode) ? `, ${mode.toLowerCase()}` : ""),
          box,
        );
      }),
    );

    this.boxes = all(".fields [name]");
    for (const box of this.boxes) {
      this.#bind(box, (value) =>
        withValue(store.state, box.name, box.type === "checkbox" ? box.checked : value),
      );
    }
    this.#bind(byId("show"), (value) => ({ catchments: value === "catchments" }));
    this.#bind(byId("direction"), (value) => ({ reverse: value === "to" }));
    byId("chosen").onchange = () =>
      store.rescale({ ...store.scale, chosen: Number(byId("chosen").value) });
    byId("refit").onclick = () => store.rescale(NO_SCALE, { levels: "" });
    byId("afresh").onclick = () => store.startAfresh();
    for (const button of all("[data-mode]"))
      button.onclick = () => store.commit({ mode: button.dataset.mode });
    byId("undo").onclick = () => store.undo();
    byId("redo").onclick = () => store.redo();
    addEventListener("keydown", (event) => {
      const key = event.key.toLowerCase();
      const isTyping = event.target instanceof HTMLInputElement && event.target.type === "text";
      if (!(event.ctrlKey || event.metaKey) || isTyping || !["y", "z"].includes(key)) return;
      event.preventDefault();
      if (key === "y" || event.shiftKey) store.redo();
      else store.undo();
    });
    /** The state that the boxes show. @type {State | null} */
    this.shown = null;
  }

  update() {
    const { state, past, future } = this.store;
    byId("afresh").disabled = this.store.isUntouched;
    if (state === this.shown) return;
    const before = this.shown;
    this.shown = state;
    /** A box keeps what is being typed into it, unless its own value has changed. @param {HTMLInputElement} box @param {(state: State) => unknown} read */
    const set = (box, read) => {
      if (before && read(before) === read(state)) return;
      if (box === this.#refused) return;
      Object.assign(box, {
        [box.type === "checkbox" ? "checked" : "value"]: read(state),
        ariaInvalid: null,
      });
    };
    for (const box of this.boxes) set(box, (each) => valueOf(each, box.name));
    this.#refused = undefined;
    set(byId("show"), ({ catchments }) => (catchments ? "catchments" : "bands"));
    set(byId("direction"), ({ reverse }) => (reverse ? "to" : "from"));
    for (const button of all("[data-mode]"))
      button.ariaPressed = String(button.dataset.mode === state.mode);
    byId("reach-options").hidden = state.mode !== "reach";
    byId("undo").disabled = past.length === 0;
    byId("redo").disabled = future.length === 0;
  }

  /** Offer the levels that the figures can be for. @param {Answer} answer */
  showLevels({ levels = [], bands = [], scale }) {
    const box = byId("chosen");
    show(box, bands, () =>
      bands.map(([label], band) => make("option", { value: levels[band] }, label)),
    );
    box.value = String(scale?.chosen);
  }

  /** Mark the box whose value was refused, so that it keeps its text. @param {string} name */
  refuse(name) {
    this.#refused = this.boxes.find((box) => box.name === name && box.type === "text");
    if (this.#refused) this.#refused.ariaInvalid = "true";
  }

  /**
   * Show a problem on the map, with the labels of boxes in place of their flags. It is repeated
   * below the box at fault, since on a phone the map is then out of sight.
   * @param {string} problem @param {string | null | undefined} name
   */
  showProblem(problem, name) {
    const labelled = all("[data-flag]").reduce(
      (text, box) =>
        text.replace(String(box.dataset.flag), `“${box.closest("label")?.textContent?.trim()}”`),
      capitalized(problem),
    );
    const label = this.boxes.find((box) => box.name === name)?.closest("label");
    if (label && label.nextElementSibling !== byId("fault")) label.after(byId("fault"));
    for (const id of ["problem", "fault"]) write(byId(id), labelled);
    byId("problem").hidden = !problem;
    const wasHidden = byId("fault").hidden;
    byId("fault").hidden = !problem || !label;
    if (wasHidden && document.activeElement?.closest(".fields"))
      byId("fault").scrollIntoView({ block: "nearest" });
  }

  /** @param {HTMLInputElement} box @param {(value: string) => Partial<State>} change */
  #bind(box, change) {
    box.addEventListener("change", () => {
      box.ariaInvalid = null;
      this.store.commit(change(box.value));
    });
  }
}
