// Between cells and pixels. Positions on the grid count from its outer corner, so a cell's centre is at a half.

const LARGEST_CELL = 160;
// A view has at most about this many values, which the page can colour without a pause.
const MOST_SAMPLES = 1_600_000;

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

export class Camera {
  /** The canvas's size, in CSS pixels. */
  width = 1;
  height = 1;
  /** The part of the canvas that a fitted map fills. */
  frame = new DOMRect(0, 0, 1, 1);
  /** The position on the grid that is in the middle of the canvas, and the width of a cell in pixels. */
  x = 0;
  y = 0;
  zoom = 1;
  /** Until the user pans or zooms, the map follows the size of the window. */
  isFitted = true;
  onChange = () => {};

  /** @param {Description} description */
  constructor({ size, cellShape = [1, 1] }) {
    this.columns = size[0];
    this.rows = size[1];
    /** A cell's width and height at a zoom of 1. A negative one mirrors the grid. */
    this.shape = [cellShape[0], Math.sign(cellShape[1]) * clamp(Math.abs(cellShape[1]), 1 / 8, 8)];
  }

  /** From the grid to the canvas. */
  get matrix() {
    const [across, down] = this.shape.map((side) => side * this.zoom);
    return new DOMMatrix([
      across,
      0,
      0,
      down,
      this.width / 2 - this.x * across,
      this.height / 2 - this.y * down,
    ]);
  }

  /** @param {number} x @param {number} y @returns {[number, number]} */
  toCanvas(x, y) {
    return [
      this.width / 2 + (x - this.x) * this.shape[0] * this.zoom,
      this.height / 2 + (y - this.y) * this.shape[1] * this.zoom,
    ];
  }

  /** @param {number} x @param {number} y @returns {[number, number]} */
  toGrid(x, y) {
    return [
      this.x + (x - this.width / 2) / (this.shape[0] * this.zoom),
      this.y + (y - this.height / 2) / (this.shape[1] * this.zoom),
    ];
  }

  /** @param {Cell} cell */
  centreOf([x, y]) {
    return this.toCanvas(x + 0.5, y + 0.5);
  }

  /** @param {number} x @param {number} y @param {number} slack @returns {Spot} */
  spotAt(x, y, slack) {
    const [column, row] = this.toGrid(x, y).map(Math.floor);
    /** @type {Cell} */
    const cell = [clamp(column, 0, this.columns - 1), clamp(row, 0, this.rows - 1)];
    const isInside = cell[0] === column && cell[1] === row;
    return { x, y, slack, cell, unclamped: [column, row], isInside };
  }

  /** @param {number} width @param {number} height @param {DOMRect} frame */
  resize(width, height, frame) {
    Object.assign(this, { width, height, frame });
    if (this.isFitted) this.fit();
    else this.onChange();
  }

  fit() {
    this.zoom = this.#fittingZoom;
    const { x, y, width, height } = this.frame;
    this.x = this.columns / 2 - (x + (width - this.width) / 2) / (this.shape[0] * this.zoom);
    this.y = this.rows / 2 - (y + (height - this.height) / 2) / (this.shape[1] * this.zoom);
    this.isFitted = true;
    this.onChange();
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const [x, y] = this.toGrid(this.width / 2 - dx, this.height / 2 - dy);
    this.moveTo(x, y, this.zoom);
  }

  /** Zoom, and keep in place what is at a pixel. @param {number} factor */
  zoomBy(factor, x = this.width / 2, y = this.height / 2) {
    const zoom = clamp(this.zoom * factor, this.#fittingZoom / 2, LARGEST_CELL);
    const [fixedX, fixedY] = this.toGrid(x, y);
    const share = this.zoom / zoom;
    this.moveTo(fixedX + (this.x - fixedX) * share, fixedY + (this.y - fixedY) * share, zoom);
  }

  /** @param {number} x @param {number} y @param {number} zoom */
  moveTo(x, y, zoom) {
    this.x = clamp(x, 0, this.columns);
    this.y = clamp(y, 0, this.rows);
    this.zoom = zoom;
    this.isFitted = false;
    this.onChange();
  }

  /** What to ask the server for: the left, top, width and height of the visible cells, and a step. */
  get view() {
    const corners = [this.toGrid(0, 0), this.toGrid(this.width, this.height)];
    const [[left, right], [top, bottom]] = [this.columns, this.rows].map((size, axis) => {
      const ends = corners.map((corner) => corner[axis]);
      return [
        clamp(Math.floor(Math.min(...ends)) - 1, 0, size),
        clamp(Math.ceil(Math.max(...ends)) + 1, 0, size),
      ];
    });
    const [width, height] = [right - left, bottom - top];
    const step = Math.max(
      Math.floor(1 / (this.zoom * devicePixelRatio)),
      Math.ceil(Math.sqrt((width * height) / MOST_SAMPLES)),
    );
    return [left, top, width, height, Math.max(step, 1)];
  }

  /** A coarse view of the whole grid, which fills in while a sharper one is on its way. */
  get overview() {
    return [0, 0, this.columns, this.rows, Math.ceil(Math.max(this.columns, this.rows) / 600)];
  }

  get #fittingZoom() {
    const across = Math.max(this.frame.width, 40) / this.columns;
    const down = Math.max(this.frame.height, 40) / (this.rows * Math.abs(this.shape[1]));
    return Math.min(across, down, LARGEST_CELL / 2);
  }
}
