// What pointing does on terrain: placing a route's ends, placing sources, and painting barriers.

import { nearestTo } from "./marks.js";
import { BARRIER } from "./raster.js";

/** @import { Camera } from "./camera.js" @import { Store } from "./store.js" */

// A stroke at least this thick, in cells, has no diagonal gap.
const THINNEST_BRUSH = 0.75;

/**
 * A drag that previews a change, and makes it at the end.
 * @param {Store} store @param {(cell: Cell) => Partial<State>} change @param {string | null} moving
 * @returns {Drag}
 */
function dragging(store, change, moving) {
  return {
    move: ({ cell }) => store.preview(change(cell), moving),
    end: ({ cell }) => store.commit(change(cell)),
    cancel: () => store.preview(null),
  };
}

/** Where a new stop makes the shortest detour in a straight line. @param {Cell[]} waypoints @param {Cell} stop */
function placeForStop(waypoints, stop) {
  const apart = (/** @type {Cell} */ one, /** @type {Cell} */ other) =>
    Math.hypot(one[0] - other[0], one[1] - other[1]);
  const detours = waypoints
    .slice(1)
    .map(
      (next, leg) => apart(waypoints[leg], stop) + apart(stop, next) - apart(waypoints[leg], next),
    );
  return 1 + detours.indexOf(Math.min(...detours));
}

/** @param {Store} store @param {Camera} camera @returns {Tool} */
export function routeTool(store, camera) {
  const hit = (/** @type {Spot} */ spot) => nearestTo(store.state.waypoints, spot, camera);
  return {
    hint: () =>
      [
        "Click the map to set a start.",
        "The route follows the pointer. Click to fix the goal.",
        "Drag either end, or click to add a stop.",
      ][Math.min(store.state.waypoints.length, 2)],
    cursor: (spot) => (hit(spot) < 0 ? "" : "grab"),
    grab(spot) {
      const index = hit(spot);
      const { waypoints } = store.state;
      if (index < 0) return null;
      return dragging(
        store,
        (cell) => ({ waypoints: waypoints.with(index, cell) }),
        index ? "goal" : "start",
      );
    },
    click(spot) {
      const { waypoints } = store.state;
      if (!spot.isInside || hit(spot) >= 0) return;
      const index = waypoints.length < 2 ? waypoints.length : placeForStop(waypoints, spot.cell);
      store.commit({ waypoints: waypoints.toSpliced(index, 0, spot.cell) });
    },
    hover(spot) {
      const { waypoints } = store.state;
      store.preview(
        waypoints.length === 1 && spot?.isInside ? { waypoints: [...waypoints, spot.cell] } : null,
        "goal",
      );
    },
    remove(spot) {
      if (hit(spot) >= 0)
        store.commit({ waypoints: store.state.waypoints.toSpliced(hit(spot), 1) });
    },
  };
}

/** @param {Store} store @param {Camera} camera @param {Description} description @returns {Tool} */
export function reachTool(store, camera, { given = [] }) {
  const hit = (/** @type {Spot} */ spot) =>
    nearestTo(
      store.state.sources.map(({ point }) => point),
      spot,
      camera,
    );
  const movable = (/** @type {Spot} */ spot) => {
    const index = hit(spot);
    return given[store.state.sources[index]?.given ?? -1]?.isArea ? -1 : index;
  };
  return {
    hint: () =>
      store.state.sources.length
        ? "Drag a source, or click to add another."
        : "Click the map to place a source.",
    cursor: (spot) => (movable(spot) < 0 ? "" : "grab"),
    grab(spot) {
      const index = movable(spot);
      const { sources } = store.state;
      if (index < 0) return null;
      return dragging(
        store,
        (point) => ({ sources: sources.with(index, { ...sources[index], point }) }),
        "source",
      );
    },
    click(spot) {
      if (!spot.isInside || hit(spot) >= 0) return;
      store.commit({ sources: [...store.state.sources, { point: spot.cell, given: null }] });
    },
    remove(spot) {
      if (hit(spot) >= 0) store.commit({ sources: store.state.sources.toSpliced(hit(spot), 1) });
    },
  };
}

/** @implements {Tool} */
export class Brush {
  /** The stroke that the map does not show yet. @type {Stroke | null} */
  stroke = null;
  isDown = false;
  /** @type {Spot | null} */
  #spot = null;

  /** @param {Store} store @param {Camera} camera @param {boolean} erases @param {() => number} pixels The brush's radius. */
  constructor(store, camera, erases, pixels) {
    this.store = store;
    this.camera = camera;
    this.erases = erases;
    this.pixels = pixels;
  }

  get #radius() {
    return Math.max(THINNEST_BRUSH, Number((this.pixels() / this.camera.zoom).toFixed(2)));
  }

  hint() {
    return this.erases
      ? "Drag to erase barriers and walls. Your files stay as they are."
      : "Drag to paint a barrier.";
  }

  /** @param {Spot | null} spot */
  hover(spot) {
    this.#spot = spot;
  }

  /** @param {Spot} first @returns {Drag} */
  grab(first) {
    /** @type {Stroke} */
    const stroke = { erases: this.erases, radius: this.#radius, points: [] };
    const add = (/** @type {Spot} */ spot) => {
      this.#spot = spot;
      // A stroke may begin beside the map, and runs on along the edge once it has been on it.
      const counts = spot.isInside || stroke.points.length > 0;
      if (counts && String(stroke.points.at(-1)) !== String(spot.cell))
        stroke.points.push(spot.cell);
    };
    this.stroke = stroke;
    this.isDown = true;
    add(first);
    return {
      isPainting: true,
      move: add,
      end: (spot) => {
        add(spot);
        this.isDown = false;
        if (stroke.points.length)
          this.store.commit({ strokes: [...this.store.state.strokes, stroke] });
      },
      cancel: () => {
        this.stroke = null;
        this.isDown = false;
      },
    };
  }

  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    const { camera, stroke } = this;
    const width = (/** @type {number} */ radius) =>
      (radius > THINNEST_BRUSH ? 2 * radius : 1) * camera.zoom;
    if (stroke?.points.length) {
      context.beginPath();
      for (const cell of [stroke.points[0], ...stroke.points])
        context.lineTo(...camera.centreOf(cell));
      const strokeStyle = this.erases ? "rgb(255 255 255 / 75%)" : BARRIER;
      Object.assign(context, { strokeStyle, lineWidth: width(stroke.radius) }).stroke();
    }
    if (this.#spot) {
      context.beginPath();
      context.arc(...camera.centreOf(this.#spot.cell), width(this.#radius) / 2, 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: BARRIER, lineWidth: 1.5 }).stroke();
    }
  }
}
