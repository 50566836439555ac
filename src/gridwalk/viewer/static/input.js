// The mouse, touch and the keyboard, turned into panning, zooming, and calls of the current tool.

import { clamp } from "./camera.js";

/** @import { Camera } from "./camera.js" */

// A press that moves by fewer pixels than this is a click.
const CLICK_DISTANCE = 5;
const KEY_PIXELS = 10;
const SLACK = { mouse: 14, touch: 26, keys: KEY_PIXELS - 1 };
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Input {
  /** Where the pointer or the keyboard's cursor is, if it is on the map. @type {Spot | null} */
  spot = null;
  usesKeys = false;
  /** @type {Drag | null} */
  drag = null;
  onChange = () => {};
  /** The pointers that are down, by their ids. @type {Map<number, Spot>} */
  #pressed = new Map();
  /** Where a press began, for as long as it may still be a click. @type {Spot | null} */
  #pressedAt = null;

  /** @param {HTMLCanvasElement} canvas @param {Camera} camera @param {() => Tool} tool */
  constructor(canvas, camera, tool) {
    this.canvas = canvas;
    this.camera = camera;
    this.tool = tool;
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", (event) => {
      this.#pressed.delete(event.pointerId);
      this.#cancelDrag();
    });
    // A finger always leaves, and what it touched should stay in the readout.
    canvas.addEventListener(
      "pointerleave",
      (event) => event.pointerType !== "touch" && this.#point(null),
    );
    canvas.addEventListener("blur", () => this.usesKeys && this.#leaveKeys());
    canvas.addEventListener("keydown", (event) => this.#type(event));
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    canvas.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      if (!this.drag) this.tool().remove?.(this.#spotOf(event));
    });
  }

  /** @param {MouseEvent} event */
  #spotOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const isTouch = event instanceof PointerEvent && event.pointerType === "touch";
    return this.camera.spotAt(
      event.clientX - left,
      event.clientY - top,
      isTouch ? SLACK.touch : SLACK.mouse,
    );
  }

  /** @param {Spot | null} spot */
  #point(spot) {
    this.spot = spot;
    if (!this.drag) this.tool().hover?.(spot);
    else if (spot) this.drag.move(spot);
    if (spot) this.canvas.style.cursor = this.tool().cursor?.(spot) ?? "";
    this.onChange();
  }

  #cancelDrag() {
    this.drag?.cancel();
    this.drag = this.#pressedAt = null;
  }

  #leaveKeys() {
    this.usesKeys = false;
    this.#cancelDrag();
    this.#point(null);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button > 1) return;
    const spot = this.#spotOf(event);
    this.canvas.setPointerCapture(event.pointerId);
    this.usesKeys = false;
    this.#cancelDrag();
    this.#pressed.set(event.pointerId, spot);
    // The middle button and a second finger always move the map.
    if (event.button === 0 && this.#pressed.size === 1) {
      this.#pressedAt = spot;
      this.drag = this.tool().grab?.(spot) ?? null;
    }
    this.spot = spot;
    this.onChange();
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const spot = this.#spotOf(event);
    const before = this.#pressed.get(event.pointerId);
    if (this.usesKeys) this.#leaveKeys();
    const start = this.#pressedAt;
    if (start && Math.hypot(spot.x - start.x, spot.y - start.y) < CLICK_DISTANCE) return;
    this.#pressedAt = null;
    if (before) this.#pressed.set(event.pointerId, spot);
    if (!before || this.drag) {
      this.#point(spot);
      return;
    }
    const other = [...this.#pressed.values()].find((each) => each !== spot);
    if (other) {
      const spread = (/** @type {Spot} */ finger) =>
        Math.hypot(finger.x - other.x, finger.y - other.y) || 1;
      this.camera.zoomBy(
        spread(spot) / spread(before),
        (before.x + other.x) / 2,
        (before.y + other.y) / 2,
      );
    }
    this.camera.pan(
      (spot.x - before.x) / this.#pressed.size,
      (spot.y - before.y) / this.#pressed.size,
    );
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (!this.#pressed.delete(event.pointerId)) return;
    const [drag, clicked] = [this.drag, this.#pressedAt];
    this.drag = this.#pressedAt = null;
    if (drag && (!clicked || drag.isPainting)) drag.end(clicked ?? this.#spotOf(event));
    else if (clicked) this.tool().click?.(clicked);
    this.onChange();
  }

  /** @param {WheelEvent} event */
  #scroll(event) {
    event.preventDefault();
    const { x, y } = this.#spotOf(event);
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad arrives as small turns of the wheel, with Ctrl.
    this.camera.zoomBy(Math.exp(-clamp(pixels * (event.ctrlKey ? 5 : 1), -200, 200) / 400), x, y);
  }

  /** @param {KeyboardEvent} event */
  #type(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { camera } = this;
    // The cursor stays with its cell, wherever the camera has put that since.
    const cell = this.spot?.unclamped;
    const [x, y] = cell ? camera.centreOf(cell) : [camera.width / 2, camera.height / 2];
    const spot = camera.spotAt(x, y, SLACK.keys);
    if (event.key in ARROWS) this.#step(spot, ARROWS[event.key], event.shiftKey ? 6 : 1);
    else if (event.key === "Enter" || event.key === " ") this.#enter(spot);
    else if (event.key === "Delete" || event.key === "Backspace") this.#remove(spot);
    else if (event.key === "Escape") this.#leaveKeys();
    else if (event.key === "+" || event.key === "=") camera.zoomBy(1.5, x, y);
    else if (event.key === "-") camera.zoomBy(1 / 1.5, x, y);
    else if (event.key === "0") this.#fit(spot);
    else return;
    event.preventDefault();
  }

  /** @param {Spot} spot */
  #fit(spot) {
    this.camera.fit();
    this.#step(spot, [0, 0], 0);
  }

  /** @param {Spot} spot */
  #remove(spot) {
    this.#cancelDrag();
    this.tool().remove?.(spot);
  }

  /** @param {Spot} spot */
  #enter(spot) {
    const { drag } = this;
    this.drag = drag ? null : (this.tool().grab?.(spot) ?? null);
    if (drag) drag.end(spot);
    else if (!this.drag) this.tool().click?.(spot);
    this.usesKeys = true;
    this.spot = spot;
    this.onChange();
  }

  /** Move the cursor by whole cells, and pan if it would leave the canvas. @param {Spot} spot @param {number[]} arrow @param {number} times */
  #step(spot, arrow, times) {
    const { camera } = this;
    const cells = times * Math.ceil(KEY_PIXELS / camera.zoom);
    const rim = Number(this.tool().hasRim ?? false);
    const [column, row] = [camera.columns, camera.rows].map((size, axis) =>
      clamp(
        spot.unclamped[axis] + cells * arrow[axis] * Math.sign(camera.shape[axis]),
        -rim,
        size - 1 + rim,
      ),
    );
    const [x, y] = camera.centreOf([column, row]);
    const [dx, dy] = [clamp(x, 20, camera.width - 20) - x, clamp(y, 20, camera.height - 20) - y];
    if (dx || dy) camera.pan(dx, dy);
    this.usesKeys = true;
    this.#point(camera.spotAt(...camera.centreOf([column, row]), SLACK.keys));
  }
}
