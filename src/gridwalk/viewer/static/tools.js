// What pointing does on terrain: placing a route's ends, placing sources, and painting barriers.

import { clamp } from "./camera.js";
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

/** The number of the segment of a line that passes nearest to a point. @param {number[][]} line @param {Spot} point */
function nearestSegment(line, { x, y }) {
  const distances = line.slice(1).map(([x1, y1], segment) => {
    const [x0, y0] = line[segment];
    const [dx, dy] = [x1 - x0, y1 - y0];
    const share = clamp(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    return Math.hypot(x0 + share * dx - x, y0 + share * dy - y);
  });
  return distances.indexOf(distances.reduce((least, each) => Math.min(least, each), Infinity));
}

/** @param {Store} store @param {Camera} camera @param {() => Route | null} drawn @returns {Tool} */
export function routeTool(store, camera, drawn) {
  /** The leg that is drawn nearest to a spot. With no route, legs count as straight. @param {Spot} spot */
  const legAt = (spot) => {
    const { waypoints } = store.state;
    const route = drawn();
    if (route?.stops.length !== waypoints.length - 2)
      return nearestSegment(
        waypoints.map((cell) => camera.centreOf(cell)),
        spot,
      );
    const line = Array.from(route.xs, (x, vertex) => camera.centreOf([x, route.ys[vertex]]));
    const segment = nearestSegment(line, spot);
    return route.stops.filter((vertex) => vertex <= segment).length;
  };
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
      const index = waypoints.length < 2 ? waypoints.length : 1 + legAt(spot);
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
      const { sources } = store.state;
      const number = (sources.at(-1)?.number ?? -1) + 1;
      const source = { point: spot.cell, number, given: null, id: crypto.randomUUID() };
      store.commit({ sources: [...sources, source] });
    },
    remove(spot) {
      if (hit(spot) >= 0) store.commit({ sources: store.state.sources.toSpliced(hit(spot), 1) });
    },
  };
}

/** @implements {Tool} */
export class Brush {
  /** The stroke that the map does not show yet. @type {Omit<Stroke, "id" | "before"> | null} */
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
    const { columns, rows } = this.camera;
    const stroke = {
      erases: this.erases,
      radius: this.#radius,
      points: /** @type {Cell[]} */ ([]),
    };
    const side = Math.max(columns, rows);
    const add = (/** @type {Spot} */ spot) => {
      this.#spot = spot;
      // Points beside the map count too, or a quick stroke would leave a gap at the edge.
      const point = /** @type {Cell} */ (
        spot.unclamped.map((each) => clamp(each, -side, 2 * side))
      );
      if (String(stroke.points.at(-1)) !== String(point)) stroke.points.push(point);
    };
    const isBesideTheMap = () =>
      [columns, rows].some(
        (size, axis) =>
          stroke.points.every((point) => point[axis] < -stroke.radius) ||
          stroke.points.every((point) => point[axis] > size - 1 + stroke.radius),
      );
    this.stroke = stroke;
    this.isDown = true;
    add(first);
    return {
      isPainting: true,
      move: add,
      end: (spot) => {
        add(spot);
        this.isDown = false;
        if (isBesideTheMap()) this.stroke = null;
        else this.store.paint(stroke);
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
      context.arc(
        ...camera.centreOf(this.#spot.unclamped),
        width(this.#radius) / 2,
        0,
        2 * Math.PI,
      );
      Object.assign(context, { strokeStyle: BARRIER, lineWidth: 1.5 }).stroke();
    }
  }
}
