// Colours, and arrays from the server as images that lie on the grid.

/** @import { Camera } from "./camera.js" */

// These match pictures/colours.py.
export const INK = "#222831";
export const ROUTE = "#d53e00";
export const START = "#0072b2";
export const BARRIER = "#9c1c8c";
export const BEST = "#ffcd46";
// The shade of flat ground, as in relief.py.
const FLAT = 200;

/** @param {Rgb} colour */
export function css([red, green, blue]) {
  return `rgb(${red} ${green} ${blue})`;
}

/** A colour as one pixel of an image, whose bytes are red, green, blue and alpha. @param {number[]} colour */
export function pixel([red, green, blue, alpha = 255]) {
  return new Uint32Array(Uint8Array.of(red, green, blue, alpha).buffer)[0];
}

/** The colour at a share from 0 to 1. @param {Rgb[]} stops @param {number} share @returns {Rgb} */
export function along(stops, share) {
  const position = share * (stops.length - 1);
  const index = Math.min(Math.floor(position), stops.length - 2);
  const mix = (/** @type {number} */ channel) =>
    Math.round(
      stops[index][channel] +
        (stops[index + 1][channel] - stops[index][channel]) * (position - index),
    );
  return [mix(0), mix(1), mix(2)];
}

export class Raster {
  /** @param {Extent} extent @param {(pixels: Uint32Array) => void} fill */
  constructor(extent, fill) {
    this.extent = extent;
    const image = new ImageData(extent.columns, extent.rows);
    fill(new Uint32Array(image.data.buffer));
    this.canvas = new OffscreenCanvas(extent.columns, extent.rows);
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
  }

  /** An image with the colour `table[value]` for each value. @param {Extent} extent @param {Uint8Array} values @param {number[]} table */
  static of(extent, values, table) {
    const colours = Uint32Array.from(table);
    return new Raster(extent, (pixels) => {
      for (let index = 0; index < pixels.length; index++) pixels[index] = colours[values[index]];
    });
  }

  /**
   * The same in shaded relief. `depth` is how dark the shadows are, up to 1.
   * @param {Extent} extent @param {Uint8Array} values @param {Rgb[]} colours
   * @param {Uint8Array} shade @param {number} depth
   */
  static shaded(extent, values, colours, shade, depth) {
    const table = new Uint8ClampedArray(colours.length * 256 * 4).fill(255);
    for (let level = 0; level < 256; level++) {
      // Shadows lean to blue, as they do under a clear sky.
      const light = [1.1, 1, 0.78].map((power) => (level / FLAT) ** (power * depth));
      colours.forEach((colour, value) => {
        for (const channel of [0, 1, 2])
          table[(value * 256 + level) * 4 + channel] = colour[channel] * light[channel];
      });
    }
    const shades = new Uint32Array(table.buffer);
    return new Raster(extent, (pixels) => {
      for (let index = 0; index < pixels.length; index++)
        pixels[index] = shades[values[index] * 256 + shade[index]];
    });
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {boolean} isSmooth */
  draw(context, camera, isSmooth) {
    const { a, b, c, d, e, f } = matrixOf(this.extent, camera);
    context.save();
    context.transform(a, b, c, d, e, f);
    context.imageSmoothingEnabled = isSmooth || Math.abs(a) * devicePixelRatio < 2;
    // The last values of a coarse image may stand for cells beyond the grid's edge.
    const { left, top, step, columns, rows } = this.extent;
    const width = Math.min(columns, (camera.columns - left) / step);
    const height = Math.min(rows, (camera.rows - top) / step);
    context.drawImage(this.canvas, 0, 0, width, height, 0, 0, width, height);
    context.restore();
  }
}

/** From the columns and rows of an extent to the canvas. @param {Extent} extent @param {Camera} camera */
export function matrixOf({ left, top, step }, camera) {
  return camera.matrix.translate(left, top).scale(step);
}

/** Whether an extent holds all the cells that are on the screen. @param {Extent} extent @param {Camera} camera */
export function fillsView({ left, top, step, columns, rows }, camera) {
  const [x, y, width, height] = camera.view;
  return (
    left <= x && top <= y && left + columns * step >= x + width && top + rows * step >= y + height
  );
}

/** Give a canvas as many pixels as the screen has there, and a clear context that counts CSS pixels. @param {HTMLCanvasElement} canvas */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineJoin = context.lineCap = "round";
  return context;
}
