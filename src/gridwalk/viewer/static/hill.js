// The scene for a hill: the climb from any start.

import { Ground } from "./ground.js";
import { BEST, INK, ROUTE, START } from "./raster.js";

/** @import { Camera } from "./camera.js" @import { Store } from "./store.js" */

/** @implements {Scene} */
export class HillScene {
  /** @type {Cell | undefined} */
  #best;

  /** @param {Description} description @param {Store} store @param {Camera} camera */
  constructor({ end }, store, camera) {
    this.end = end;
    this.store = store;
    this.ground = new Ground(camera, true);
  }

  /** @returns {Tool} */
  tool() {
    return {
      hint: () => "Point at any cell to see its climb. Click to keep it.",
      hover: (spot) => this.store.preview(spot?.isInside ? { waypoints: [spot.cell] } : null),
      click: (spot) => spot.isInside && this.store.commit({ waypoints: [spot.cell] }),
    };
  }

  needsView() {
    return false;
  }

  /** @param {GroundPicture} picture @param {boolean} isOverview */
  setPicture(picture, isOverview) {
    this.ground.setPicture(picture, isOverview);
  }

  /** @param {Answer} answer */
  setAnswer({ best }) {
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
    if (this.end) markers.push({ cell: this.end, shape: "square", colour: INK, name: "End" });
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
