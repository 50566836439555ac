// A route's elevation profile. Pointing at it marks the same place on the map, and the other way round.

import { clamp } from "./camera.js";
import { drawSymbol } from "./marks.js";
import { freshContext, INK, ROUTE } from "./raster.js";

const MARGIN = { left: 6, right: 6, top: 22, bottom: 18 };

/** A length in words. Without `inMetres` it counts cells. @param {number} length @param {boolean} inMetres */
export function lengthInWords(length, inMetres) {
  const short = (/** @type {number} */ value) =>
    value.toLocaleString("en", { maximumSignificantDigits: 3 });
  if (!inMetres) return `${short(length)} ${length === 1 ? "cell" : "cells"}`;
  return length >= 1000 ? `${short(length / 1000)} km` : `${short(length)} m`;
}

export class Profile {
  /** @type {Route | null} */
  route = null;
  /** The step of the route that is pointed at, or -1. */
  step = -1;

  /** @param {HTMLCanvasElement} canvas @param {boolean} inMetres @param {() => void} onPoint */
  constructor(canvas, inMetres, onPoint) {
    this.canvas = canvas;
    this.inMetres = inMetres;
    const point = (/** @type {PointerEvent} */ event) => {
      const distances = this.route?.distances ?? [0];
      const share =
        (event.offsetX - MARGIN.left) / (canvas.clientWidth - MARGIN.left - MARGIN.right);
      const wanted = clamp(share, 0, 1) * distances[distances.length - 1];
      this.step =
        event.type === "pointerleave" ? -1 : distances.findIndex((distance) => distance >= wanted);
      onPoint();
    };
    for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerleave"])) {
      canvas.addEventListener(type, point);
    }
  }

  draw() {
    const { heights, distances } = this.route ?? {};
    this.canvas.hidden = !heights;
    if (!heights || !distances) return;
    const context = freshContext(this.canvas);
    const [right, bottom] = [
      this.canvas.clientWidth - MARGIN.right,
      this.canvas.clientHeight - MARGIN.bottom,
    ];
    const low = heights.reduce((least, height) => Math.min(least, height));
    const high = heights.reduce((most, height) => Math.max(most, height));
    const total = distances[distances.length - 1];
    /** @param {number} step @returns {[number, number]} */
    const at = (step) => [
      MARGIN.left + (right - MARGIN.left) * (distances[step] / (total || 1)),
      bottom - 5 - (bottom - 5 - MARGIN.top) * ((heights[step] - low) / (high - low || 1)),
    ];
    const line = new Path2D();
    heights.forEach((_, step) => line.lineTo(...at(step)));
    const area = new Path2D(line);
    area.lineTo(right, bottom);
    area.lineTo(MARGIN.left, bottom);
    Object.assign(context, { fillStyle: "#fadbc8" }).fill(area);
    Object.assign(context, { strokeStyle: ROUTE, lineWidth: 2 }).stroke(line);

    const height = (/** @type {number} */ value) =>
      Math.round(value).toLocaleString("en") + (this.inMetres ? " m" : "");
    const isPointed = this.step >= 0 && this.step < heights.length;
    const caption = isPointed
      ? `Height ${height(heights[this.step])} after ${lengthInWords(distances[this.step], this.inMetres)}`
      : `Heights from ${height(low)} to ${height(high)}`;
    this.canvas.ariaLabel = `Elevation profile. ${caption}`;
    Object.assign(context, {
      font: "12px system-ui, sans-serif",
      fillStyle: isPointed ? INK : "#5d6673",
    });
    context.fillText(caption, 0, 11);
    context.fillText("0", MARGIN.left, bottom + 14);
    Object.assign(context, { textAlign: "right" }).fillText(
      lengthInWords(total, this.inMetres),
      right,
      bottom + 14,
    );
    if (isPointed) drawSymbol(context, at(this.step), "disc", ROUTE, 5);
  }
}
