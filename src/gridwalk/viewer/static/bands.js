// A field on the map: bands of cost or catchments, and the lines between them.

import { css, INK, matrixOf, pixel, Raster, ROUTE } from "./raster.js";

/** @import { Camera } from "./camera.js" */

/** Colours that colour-blind people can tell apart. Borders and numbers do the rest. @type {Rgb[]} */
const CATCHMENTS = [
  [119, 170, 221],
  [238, 136, 102],
  [238, 221, 136],
  [68, 187, 153],
  [255, 170, 187],
  [153, 221, 255],
  [187, 204, 51],
  [194, 165, 230],
  [204, 170, 130],
];
/** Ground out of reach loses its tints, which would be mistaken for bands. @type {Rgb} */
const UNREACHED = [218, 221, 226];
const SHADOW_DEPTH = 0.65;

/** @param {number} number */
export function catchmentColour(number) {
  return CATCHMENTS[number % CATCHMENTS.length];
}

/** The number of each value's band. Those above all bounds get the next, and infinity the one after. @param {Float32Array} costs @param {number[]} bounds */
function classify(costs, bounds) {
  const limits = Float32Array.from([...bounds, 3.4e38, Infinity]);
  const bands = new Uint8Array(costs.length);
  // A value is nearly always in the band of the one before.
  let band = 0;
  for (let index = 0; index < costs.length; index++) {
    const cost = costs[index];
    while (cost > limits[band]) band++;
    while (band > 0 && cost <= limits[band - 1]) band--;
    bands[index] = band;
  }
  return bands;
}

/**
 * Marching squares: the lines between classes, through squares of four samples.
 * @param {Uint8Array | Int32Array} classes @param {number} none The class that gets no line around it.
 * @param {Extent} extent
 * @param {(one: number, other: number) => number} crossing How far from one sample to the other a line lies.
 */
function borders(classes, none, { columns, rows }, crossing) {
  const differ = (/** @type {number} */ one, /** @type {number} */ other) =>
    classes[one] !== classes[other] && classes[one] !== none && classes[other] !== none;
  const path = new Path2D();
  for (let y = 0; y < rows - 1; y++) {
    for (let x = 0, first = y * columns; x < columns - 1; x++, first++) {
      const own = classes[first];
      const below = first + columns;
      const isUniform =
        own === classes[first + 1] && own === classes[below] && own === classes[below + 1];
      if (isUniform) continue;
      /** @type {[number, number][]} */
      const ends = [];
      if (differ(first, first + 1)) ends.push([x + crossing(first, first + 1), y]);
      if (differ(first + 1, below + 1)) ends.push([x + 1, y + crossing(first + 1, below + 1)]);
      if (differ(below, below + 1)) ends.push([x + crossing(below, below + 1), y + 1]);
      if (differ(first, below)) ends.push([x, y + crossing(first, below)]);
      for (let end = 1; end < ends.length; end += ends.length === 4 ? 2 : 1) {
        path.moveTo(...ends[end - 1]);
        path.lineTo(...ends[end]);
      }
    }
  }
  return path;
}

export class Bands {
  /** @param {Reach} reach */
  constructor(reach) {
    const { extent, costs, shade, nearest, areas } = reach;
    this.reach = reach;
    this.areas = areas && Raster.of(extent, areas, [0, pixel([213, 62, 0, 200])]);
    if (nearest) {
      const colours = new Uint8Array(nearest.length);
      for (let index = 0; index < colours.length; index++) {
        colours[index] =
          nearest[index] < 0 ? CATCHMENTS.length : nearest[index] % CATCHMENTS.length;
      }
      this.image = Raster.shaded(extent, colours, [...CATCHMENTS, UNREACHED], shade, SHADOW_DEPTH);
      this.lines = borders(nearest, -1, extent, () => 0.5);
      return;
    }
    const bounds = reach.bands.map(([, bound]) => bound);
    const bands = classify(costs, bounds);
    this.image = Raster.shaded(
      extent,
      bands,
      [...reach.bandColours, UNREACHED],
      shade,
      SHADOW_DEPTH,
    );
    this.lines = borders(bands, bounds.length + 1, extent, (one, other) => {
      const level = bounds[Math.min(bands[one], bands[other])];
      return (level - costs[one]) / (costs[other] - costs[one]);
    });
  }

  /** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {boolean} isSmooth */
  draw(context, camera, isSmooth) {
    this.image.draw(context, camera, isSmooth);
    this.areas?.draw(context, camera, isSmooth);
    // Between large square cells, a smooth line would only cross them.
    if (!isSmooth && camera.zoom > 4) return;
    const path = new Path2D();
    path.addPath(this.lines, matrixOf(this.reach.extent, camera).translate(0.5, 0.5));
    // A line of one pixel with plain ends is several times as quick to draw as any other.
    context.lineCap = "butt";
    context.lineWidth = 1;
    context.strokeStyle = this.reach.nearest ? INK : "#fff";
    context.stroke(path);
  }

  /** @param {Figure[] | undefined} people @returns {LegendEntry[]} */
  legend(people) {
    const { bands, bandColours, nearest, areas } = this.reach;
    const areaKeys = areas ? [{ name: "source area", colour: ROUTE }] : [];
    if (nearest) {
      const keys = [{ name: "not reached", colour: css(UNREACHED) }, ...areaKeys];
      return [{ keys, title: ["Each source is listed above in the colour of its catchment."] }];
    }
    const names = [...bands.map(([label]) => `within ${label}`), "farther", "not reached"];
    const colours = [...bandColours, UNREACHED].map(css);
    const keys = names.map((name, band) => ({
      name,
      colour: colours[band],
      value: people?.[band][1],
      change: people?.[band][2],
    }));
    return [{ keys, title: people && ["Cost", "People"] }, { keys: areaKeys }];
  }
}
