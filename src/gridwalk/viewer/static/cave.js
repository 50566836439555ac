// The scene for a cave: its mirrors, one beam, and what every entry lights.

import { drawSymbol } from "./marks.js";
import { along, BEST, css, matrixOf, pixel, Raster, ROUTE } from "./raster.js";
import { isSame } from "./store.js";

/** @import { Camera } from "./camera.js" @import { Store } from "./store.js" */

// A click changes a tile to the next of these.
const TILES = "./\\|-";
/** In the order of a cave's entries, and of the bits of `headings`. @type {Record<string, Cell>} */
const STEPS = { right: [1, 0], left: [-1, 0], down: [0, 1], up: [0, -1] };
/** @type {Record<string, Cell>} */
const DEVICES = { "/": [0.32, -0.32], "\\": [0.32, 0.32], "|": [0, 0.4], "-": [0.4, 0] };
/** @type {Record<string, Rgb>} */
const COLOURS = {
  rock: [22, 29, 46],
  glow: [62, 52, 36],
  beam: [255, 205, 70],
  mirror: [232, 237, 245],
  splitter: [86, 180, 233],
  edited: [240, 110, 220],
};
// The band of entries has its middle this many pixels outside the cave, and is this wide.
const RIM = { middle: 10.5, width: 11 };
const SMALLEST_DRAWN_TILE = 3.5;

/** The ways in which light leaves a tile. @param {string} tile @param {Cell} step @returns {Cell[]} */
function exits(tile, [dx, dy]) {
  if (tile === "/") return [[-dy, -dx]];
  if (tile === "\\") return [[dy, dx]];
  return (tile === "|" && dx) || (tile === "-" && dy)
    ? [
        [dy, dx],
        [-dy, -dx],
      ]
    : [[dx, dy]];
}

/** @implements {Scene} */
export class CaveScene {
  /** @type {CavePicture | null} */
  #picture = null;
  /** @type {Answer | null} */
  #answer = null;
  /** The tile that a click would change. @type {Cell | null} */
  #pointed = null;

  /** @param {Description} _ @param {Store} store @param {Camera} camera */
  constructor(_, store, camera) {
    this.store = store;
    this.camera = camera;
  }

  /** @returns {Tool} */
  tool() {
    const { store } = this;
    /** @param {Spot} spot @param {string} [tile] */
    const edit = (spot, tile) =>
      spot.isInside && this.#isReadable && store.commit({ tiles: this.#changed(spot.cell, tile) });
    return {
      hasRim: true,
      hint: () =>
        "Point at an edge to see its beam, and click to keep it. " +
        (this.#isReadable ? "Click a tile to change it." : "Zoom in to see the tiles."),
      cursor: () => "pointer",
      hover: (spot) => {
        this.#pointed = spot?.isInside && this.#isReadable ? spot.cell : null;
        store.preview(spot && this.#entryAt(spot));
      },
      // A tile on the edge is changed only once its entry has been kept.
      click: (spot) => {
        const entry = this.#entryAt(spot);
        if (entry && !isSame({ ...store.state, ...entry }, store.state)) store.commit(entry);
        else edit(spot);
      },
      // Removing a tile leaves empty space.
      remove: (spot) => edit(spot, "."),
      draw: (context) => this.#drawPointers(context),
    };
  }

  actions() {
    return { "Use the best entry": () => this.store.commit(this.#bestEntry ?? {}) };
  }

  get #bestEntry() {
    const best = this.#picture?.best;
    return best && { waypoints: [best[0]], heading: best[1] };
  }

  get #isReadable() {
    return this.camera.zoom >= SMALLEST_DRAWN_TILE && this.#picture?.extent.step === 1;
  }

  needsView() {
    return true;
  }

  /** @param {CavePicture} picture @param {boolean} isOverview */
  setPicture(picture, isOverview) {
    if (!isOverview) this.#picture = picture;
  }

  /** @param {Answer} answer */
  setAnswer(answer) {
    this.#answer = answer;
  }

  markers() {
    return [];
  }

  /** @returns {LegendEntry[]} */
  legend() {
    if (!this.#picture) return [];
    const lines = ["beam", "mirror", "splitter"].map((name) => ({
      name,
      colour: css(COLOURS[name]),
      shape: "line",
    }));
    const others = [
      { name: "lit tile", colour: css(COLOURS.glow) },
      { name: "dark tile", colour: css(COLOURS.rock) },
      { name: "changed tile", colour: css(COLOURS.edited) },
      { name: "this entry", colour: ROUTE, shape: "diamond" },
      { name: "best entry", colour: BEST, shape: "star" },
    ];
    const captions = [
      "0",
      "tiles that an entry lights",
      this.#picture.best[2].toLocaleString("en"),
    ];
    return [{ ramp: this.#picture.ramp, captions }, { keys: [...lines, ...others] }];
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMap(context) {
    const { camera } = this;
    const picture = this.#picture;
    if (!picture) return;
    context.fillStyle = css(COLOURS.rock);
    context.fillRect(
      ...camera.toCanvas(0, 0),
      camera.columns * camera.zoom,
      camera.rows * camera.zoom,
    );
    const { extent, headings } = this.#answer ?? {};
    const isDetailed = this.#isReadable;
    if (!isDetailed) {
      const device = pixel([...COLOURS.splitter, 90]);
      const fill = (/** @type {Uint32Array} */ pixels) =>
        picture.letters.forEach(
          (code, index) => (pixels[index] = code === TILES.charCodeAt(0) ? 0 : device),
        );
      new Raster(picture.extent, fill).draw(context, camera, false);
    }
    if (extent && headings) {
      const lit = pixel(isDetailed ? COLOURS.glow : COLOURS.beam);
      Raster.of(extent, headings, [0, ...Array(15).fill(lit)]).draw(context, camera, false);
      if (isDetailed && extent.step === 1) this.#drawBeams(context, extent, headings);
    }
    if (isDetailed) this.#drawDevices(context, picture);
    Object.assign(context, { strokeStyle: css(COLOURS.edited), lineWidth: 2 });
    for (const cell of this.#answer?.edited ?? [])
      context.strokeRect(...camera.toCanvas(...cell), camera.zoom, camera.zoom);
    this.#drawRim(context, picture);
  }

  /** @param {Cell} cell */
  #tileAt([x, y]) {
    if (!this.#picture) return TILES[0];
    const { extent, letters } = this.#picture;
    const [column, row] = [x - extent.left, y - extent.top];
    const isKnown = column >= 0 && column < extent.columns && row >= 0 && row < extent.rows;
    return isKnown ? String.fromCharCode(letters[row * extent.columns + column]) : TILES[0];
  }

  /** The changed tiles, with one more. @param {Cell} cell @param {string} [tile] @returns {State["tiles"]} */
  #changed(cell, tile) {
    const { tiles } = this.store.state;
    const earlier = tiles.find(([other]) => String(other) === String(cell));
    const next =
      tile ?? TILES[(TILES.indexOf(earlier?.[1] ?? this.#tileAt(cell)) + 1) % TILES.length];
    return [...tiles.filter((change) => change !== earlier), [cell, next]];
  }

  /** The entry at the side that is nearest, if the pointer is outside the cave or on its outermost tiles. @param {Spot} spot */
  #entryAt(spot) {
    const best = this.#picture?.best;
    if (best && !spot.isInside) {
      const [x, y] = this.#before(best[0], best[1], RIM.middle);
      if (Math.hypot(x - spot.x, y - spot.y) <= spot.slack) return this.#bestEntry ?? null;
    }
    const { columns, rows } = this.camera;
    const [x, y] = this.camera.toGrid(spot.x, spot.y);
    const depths = [x, columns - x, y, rows - y];
    const side = depths.indexOf(Math.min(...depths));
    return depths[side] >= 1 ? null : { waypoints: [spot.cell], heading: Object.keys(STEPS)[side] };
  }

  /** @param {CanvasRenderingContext2D} context @param {Path2D} path @param {Extent} extent @param {string} colour @param {number} width */
  #stroke(context, path, extent, colour, width) {
    const placed = new Path2D();
    placed.addPath(path, matrixOf(extent, this.camera).translate(0.5, 0.5));
    Object.assign(context, {
      strokeStyle: colour,
      lineWidth: Math.max(width * this.camera.zoom, 1),
    }).stroke(placed);
  }

  /** @param {CanvasRenderingContext2D} context @param {Extent} extent @param {Uint8Array} headings */
  #drawBeams(context, extent, headings) {
    const path = new Path2D();
    headings.forEach((bits, index) => {
      const [x, y] = [index % extent.columns, Math.floor(index / extent.columns)];
      Object.values(STEPS).forEach((step, bit) => {
        if (!((bits >> bit) & 1)) return;
        for (const [dx, dy] of exits(this.#tileAt([extent.left + x, extent.top + y]), step)) {
          path.moveTo(x - step[0] / 2, y - step[1] / 2);
          path.lineTo(x, y);
          path.lineTo(x + dx / 2, y + dy / 2);
        }
      });
    });
    context.lineCap = "butt";
    this.#stroke(context, path, extent, css(COLOURS.beam), 0.09);
    context.lineCap = "round";
  }

  /** @param {CanvasRenderingContext2D} context @param {CavePicture} picture */
  #drawDevices(context, { extent, letters }) {
    const [mirrors, splitters] = [new Path2D(), new Path2D()];
    letters.forEach((code, index) => {
      const [dx, dy] = DEVICES[String.fromCharCode(code)] ?? [0, 0];
      if (!dx && !dy) return;
      const [x, y] = [index % extent.columns, Math.floor(index / extent.columns)];
      const path = dx && dy ? mirrors : splitters;
      path.moveTo(x - dx, y - dy);
      path.lineTo(x + dx, y + dy);
    });
    this.#stroke(context, mirrors, extent, css(COLOURS.mirror), 0.11);
    this.#stroke(context, splitters, extent, css(COLOURS.splitter), 0.16);
  }

  /** The point that is some pixels before a beam's tile. @param {Cell} cell @param {string} heading @param {number} pixels @returns {[number, number]} */
  #before(cell, heading, pixels) {
    const [x, y] = this.camera.centreOf(cell);
    const distance = this.camera.zoom / 2 + pixels;
    return [x - STEPS[heading][0] * distance, y - STEPS[heading][1] * distance];
  }

  /** @param {CanvasRenderingContext2D} context @param {CavePicture} picture */
  #drawRim(context, { counts, best, ramp }) {
    const { columns, rows, zoom } = this.camera;
    const long = Math.max(zoom - Number(zoom > 8), 1);
    let number = 0;
    for (const [heading, [dx, dy]] of Object.entries(STEPS)) {
      for (let index = 0; index < (dx ? rows : columns); index++) {
        /** @type {Cell} */
        const cell = dx ? [dx > 0 ? 0 : columns - 1, index] : [index, dy > 0 ? 0 : rows - 1];
        const [x, y] = this.#before(cell, heading, RIM.middle);
        const [width, height] = dx ? [RIM.width, long] : [long, RIM.width];
        context.fillStyle = css(along(ramp, counts[number++] / best[2]));
        context.fillRect(x - width / 2, y - height / 2, width, height);
      }
    }
    drawSymbol(context, this.#before(best[0], best[1], RIM.middle), "star", BEST, 10);
  }

  /** @param {CanvasRenderingContext2D} context */
  #drawPointers(context) {
    const { waypoints, heading } = this.store.shown;
    const [dx, dy] = STEPS[heading];
    const [x, y] = this.#before(waypoints[0], heading, -2);
    context.beginPath();
    context.lineTo(x, y);
    context.lineTo(x - 15 * dx - 9 * dy, y - 15 * dy - 9 * dx);
    context.lineTo(x - 15 * dx + 9 * dy, y - 15 * dy + 9 * dx);
    context.closePath();
    Object.assign(context, { strokeStyle: "#fff", lineWidth: 3 }).stroke();
    Object.assign(context, { fillStyle: ROUTE }).fill();
    if (this.#pointed) {
      Object.assign(context, { strokeStyle: "rgb(255 255 255 / 60%)", lineWidth: 1.5 });
      context.strokeRect(
        ...this.camera.toCanvas(...this.#pointed),
        this.camera.zoom,
        this.camera.zoom,
      );
    }
  }
}
