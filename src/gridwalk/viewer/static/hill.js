// The scene for a hill: the climb from any start.

import { Ground } from "./ground.js";
import { nearestTo } from "./marks.js";
import { BEST, INK, ROUTE, START } from "./raster.js";

/** @import { Camera } from "./camera.js" @import { Store } from "./store.js" */

/** @implements {Scene} */
export class HillScene {
  /** @type {Cell | undefined} */
  #best;
  /** @type {Cell | undefined} */
  #end;

  /** @param {Description} _ @param {Store} store @param {Camera} camera */
  constructor(_, store, camera) {
    this.store = store;
    this.camera = camera;
    this.ground = new Ground(camera, true);
  }

  /** @returns {Tool} */
  tool() {
    /** The star is larger than its cell, and all of it stands for that cell. @param {Spot | null} spot */
    const startAt = (spot) => {
      const best = this.#best;
      if (spot && best && nearestTo([best], spot, this.camera) >= 0) return { waypoints: [best] };
      return spot?.isInside ? { waypoints: [spot.cell] } : null;
    };
    return {
      hint: () => "Point at any cell to see its climb. Click to keep it.",
      hover: (spot) => this.store.preview(startAt(spot)),
      click: (spot) => this.store.commit(startAt(spot) ?? {}),
    };
  }

  /** @returns {Record<string, () => void>} */
  actions() {
    const use = () => this.#best && this.store.commit({ waypoints: [this.#best] });
    return this.#best ? { "Use the best start": use } : {};
  }

  needsView() {
    return false;
  }

  /** @param {GroundPicture} picture @param {boolean} isOverview */
  setPicture(picture, isOverview) {
    this.ground.setPicture(picture, isOverview);
  }

  /** @param {Answer} answer */
  setAnswer({ best, end }) {
    this.#end = end;
    this.#best = best;
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMap(context) {
    this.ground.draw(context, null);
  }

  markers() {
    /** @type {Marker[]} */
    const markers = [];
    if (this.#best)
      markers.push({
        cell: this.#best,
        shape: "star",
        colour: BEST,
        name: "Best start at height a",
      });
    if (this.#end) markers.push({ cell: this.#end, shape: "square", colour: INK, name: "End" });
    markers.push({
      cell: this.store.shown.waypoints[0],
      shape: "disc",
      colour: START,
      name: "Start",
    });
    return markers.map((marker) => ({ ...marker, value: marker.cell.join(", ") }));
  }

  /** @returns {LegendEntry[]} */
  legend() {
    return [
      ...this.ground.legend(true),
      { keys: [{ name: "climb", colour: ROUTE, shape: "line" }] },
    ];
  }
}
