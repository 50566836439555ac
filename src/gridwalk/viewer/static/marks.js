// What is drawn over the map: the route, markers and the keyboard's cursor.

import { clamp } from "./camera.js";
import { INK, ROUTE } from "./raster.js";

/** @import { Camera } from "./camera.js" */

const MOST_LABELLED = 60;
const LONGEST_LABEL = 28;
const LONGEST_MOVE = 3;

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Route} route */
export function drawRoute(context, camera, { xs, ys }) {
  const width = clamp(camera.zoom * 0.3, 3.2, 7);
  context.beginPath();
  xs.forEach((x, step) => {
    // Only a step across the seam of the globe is this long.
    const draw = Math.abs(x - xs[step - 1]) > LONGEST_MOVE ? context.moveTo : context.lineTo;
    draw.call(context, ...camera.centreOf([x, ys[step]]));
  });
  strokeWithHalo(context, ROUTE, width);
}

/** @param {CanvasRenderingContext2D} context @param {string} colour @param {number} width */
function strokeWithHalo(context, colour, width) {
  Object.assign(context, { strokeStyle: "#fff", lineWidth: width + 3 }).stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: width }).stroke();
}

/**
 * @param {CanvasRenderingContext2D} context @param {[number, number]} centre
 * @param {Marker["shape"]} shape @param {string} colour @param {number} radius
 */
export function drawSymbol(context, [x, y], shape, colour, radius) {
  context.beginPath();
  if (shape === "disc") {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  } else if (shape === "square") {
    context.roundRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius, 2);
  } else {
    const corners = shape === "star" ? 10 : 4;
    for (let corner = 0; corner < corners; corner++) {
      const reach = shape === "star" ? radius * (corner % 2 ? 0.62 : 1.4) : radius;
      const angle = (2 * Math.PI * corner) / corners;
      context.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
    }
    context.closePath();
  }
  const isStar = shape === "star";
  Object.assign(context, {
    strokeStyle: isStar ? INK : "#fff",
    lineWidth: radius / (isStar ? 3 : 1.8),
  }).stroke();
  Object.assign(context, { fillStyle: colour }).fill();
}

/** Labels that would cover each other are left out. @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Marker[]} markers */
export function drawMarkers(context, camera, markers) {
  const radius = Math.max(
    clamp(60 / Math.sqrt(markers.length), 3, 8),
    Math.min(camera.zoom / 4, 16),
  );
  for (const { cell, shape, colour } of markers)
    drawSymbol(context, camera.centreOf(cell), shape, colour, radius);
  if (markers.length > MOST_LABELLED) return;
  context.font = "600 12px system-ui, sans-serif";
  context.textBaseline = "middle";
  Object.assign(context, { fillStyle: INK, strokeStyle: "#fff", lineWidth: 3.5 });
  /** @type {{left: number, right: number, y: number}[]} */
  const taken = [];
  for (const { cell, label } of markers) {
    if (!label) continue;
    const text = label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label;
    const [x, y] = camera.centreOf(cell);
    if (x < 0 || x > camera.width) continue;
    const { width } = context.measureText(text);
    const left = x + radius + 6 + width < camera.width ? x + radius + 6 : x - radius - 6 - width;
    if (
      taken.some((box) => box.left < left + width && left < box.right && Math.abs(box.y - y) < 14)
    )
      continue;
    taken.push({ left, right: left + width, y });
    context.strokeText(text, left, y);
    context.fillText(text, left, y);
  }
}

/** @param {CanvasRenderingContext2D} context @param {[number, number]} centre */
export function drawCursor(context, [x, y]) {
  context.beginPath();
  for (const [dx, dy] of [
    [1, 0],
    [-1, 0],
    [0, 1],
    [0, -1],
  ]) {
    context.moveTo(x + 7 * dx, y + 7 * dy);
    context.lineTo(x + 17 * dx, y + 17 * dy);
  }
  strokeWithHalo(context, INK, 2);
}

/** The index of the cell that is nearest to the pointer, or -1 if none is within its slack. @param {Cell[]} cells @param {Spot} spot @param {Camera} camera */
export function nearestTo(cells, spot, camera) {
  let [nearest, least] = [-1, spot.slack];
  cells.forEach((cell, index) => {
    const [x, y] = camera.centreOf(cell);
    const isSameCell = spot.isInside && cell[0] === spot.cell[0] && cell[1] === spot.cell[1];
    const distance = isSameCell ? 0 : Math.hypot(x - spot.x, y - spot.y);
    if (distance <= least) [nearest, least] = [index, distance];
  });
  return nearest;
}

/** The step of a route that is under the pointer, or -1. @param {Route} route @param {Spot} spot @param {Camera} camera */
export function stepAt({ xs, ys }, spot, camera) {
  return nearestTo(
    Array.from(xs, (x, step) => /** @type {Cell} */ ([x, ys[step]])),
    spot,
    camera,
  );
}

/** @param {Answer | null} answer */
export function routeIn(answer) {
  return answer?.xs ? /** @type {Route} */ (answer) : null;
}
