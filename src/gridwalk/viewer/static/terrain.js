// The scene for terrain and game maps.

import { Bands, catchmentColour } from "./bands.js";
import { Ground } from "./ground.js";
import { routeIn } from "./marks.js";
import { css, INK, ROUTE, START } from "./raster.js";
import { Brush, reachTool, routeTool } from "./tools.js";

/** @import { Camera } from "./camera.js" @import { Store } from "./store.js" */

/** @implements {Scene} */
export class TerrainScene {
  /** @type {Bands | null} */
  #bands = null;
  /** @type {Answer | null} */
  #answer = null;

  /** @param {Description} description @param {Store} store @param {Camera} camera @param {() => number} brushPixels */
  constructor(description, store, camera, brushPixels) {
    this.description = description;
    this.store = store;
    this.camera = camera;
    this.ground = new Ground(camera, Boolean(description.inCells));
    this.brushes = [false, true].map((erases) => new Brush(store, camera, erases, brushPixels));
    /** @type {Record<string, Tool>} */
    this.tools = {
      route: routeTool(store, camera, () => routeIn(this.#answer)),
      reach: reachTool(store, camera, description),
      paint: this.brushes[0],
      erase: this.brushes[1],
    };
  }

  /** @param {string} name */
  tool(name) {
    return this.tools[name === "point" ? this.store.state.mode : name];
  }

  needsView() {
    return this.store.state.mode === "reach";
  }

  /** @param {GroundPicture} picture @param {boolean} isOverview */
  setPicture(picture, isOverview) {
    this.ground.setPicture(picture, isOverview);
    for (const brush of this.brushes) if (!isOverview && !brush.isDown) brush.stroke = null;
  }

  /** @param {Answer} answer */
  setAnswer(answer) {
    this.#answer = answer;
    this.#bands = answer.costs ? new Bands(/** @type {Reach} */ (answer)) : null;
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMap(context) {
    this.ground.draw(context, this.#bands);
  }

  markers() {
    return this.store.state.mode === "route" ? this.#waypoints() : this.#sources();
  }

  /** @returns {LegendEntry[]} */
  legend() {
    const route = this.#answer?.xs
      ? [{ keys: [{ name: "route", colour: ROUTE, shape: "line" }] }]
      : [];
    return [
      ...(this.#bands?.legend(this.#answer?.tables.bands) ?? []),
      ...this.ground.legend(!this.#bands),
      ...route,
    ];
  }

  actions() {
    const { store } = this;
    const { mode, waypoints, sources } = store.state;
    /** @type {Record<string, () => void>} */
    const actions = {};
    if ((mode === "route" ? waypoints : sources).length)
      actions.Clear = () => store.commit(mode === "route" ? { waypoints: [] } : { sources: [] });
    if (mode === "reach" && sources.some(({ number }, index) => number !== index))
      actions.Renumber = () =>
        store.commit({ sources: store.state.sources.map((each, number) => ({ ...each, number })) });
    return actions;
  }

  /** @returns {Marker[]} */
  #waypoints() {
    const { store } = this;
    return store.shown.waypoints.map((cell, index, { length }) => {
      const remove = () => store.commit({ waypoints: store.state.waypoints.toSpliced(index, 1) });
      const shift = (/** @type {number} */ by) => {
        const { waypoints } = store.state;
        store.commit({
          waypoints: waypoints
            .with(index, waypoints[index + by])
            .with(index + by, waypoints[index]),
        });
      };
      const common = { cell, value: cell.join(", "), remove, shift };
      if (index === 0) return { ...common, shape: "disc", colour: START, name: "Start" };
      if (index === length - 1) return { ...common, shape: "square", colour: INK, name: "Goal" };
      return {
        ...common,
        shape: "diamond",
        colour: INK,
        name: `Stop ${index}`,
        label: String(index),
      };
    });
  }

  /** @returns {Marker[]} */
  #sources() {
    const { store } = this;
    const { sources } = store.shown;
    const reach = this.#bands?.reach;
    const blocked = new Set(reach?.blockedSources);
    const people = new Map(this.#answer?.tables.sources?.map(([id, ...rest]) => [id, rest]));
    return sources.map(({ point, number, given, id }, index) => {
      const name = this.description.given?.[given ?? -1]?.name;
      const [value, change] = people.get(id) ?? [point.join(", ")];
      return {
        cell: point,
        shape: "disc",
        colour: START,
        swatch: reach?.nearest ? css(catchmentColour(number)) : undefined,
        name: name ?? `Source ${number}`,
        label: name ?? (sources.length > 1 ? String(number) : undefined),
        value: blocked.has(number) ? "blocked" : value,
        change,
        remove: () => store.commit({ sources: store.state.sources.toSpliced(index, 1) }),
      };
    });
  }
}
