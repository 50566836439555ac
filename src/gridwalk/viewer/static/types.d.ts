// The shapes that the modules share. messages.py has the server's side of them.

type Cell = [number, number];
type Rgb = [number, number, number];

interface Settings {
  cost: string;
  neighbors: number | string;
  cut_corners: boolean;
  max_slope: string;
  max_ground_slope: string;
  max_climb: string;
  max_drop: string;
  speeds: string[];
}

interface Stroke {
  id: string;
  before: string | null;
  erases: boolean;
  radius: number;
  points: Cell[];
}

interface State {
  mode: string;
  settings: Settings;
  /** The id of the latest stroke. */
  paint: string | null;
  waypoints: Cell[];
  sources: { point: Cell; number: number; given: number | null; id: string }[];
  reverse: boolean;
  catchments: boolean;
  levels: string;
  tiles: [Cell, string][];
  heading: string;
}

/** The automatic levels, and the one that the figures are for. They stay from answer to answer. */
interface Scale {
  unit: string | null;
  fitted: number[];
  chosen: number | null;
}

/** What a tab saves. */
interface Work {
  state: State;
  past: State[];
  pinned: State | null;
  strokes: Stroke[];
  scale: Scale;
  view?: number[];
}

/** A name, a value, and its change from the baseline. */
type Figure = [string, string, string];

interface Description {
  kind: "terrain" | "cave" | "hill";
  identity: string;
  title: string;
  size: [number, number];
  state: Partial<State>;
  notes: string[];
  cellShape?: [number, number];
  cellMetres?: number | null;
  inCells?: boolean;
  hasHeights?: boolean;
  costs?: string[];
  classes?: [string, string | null][];
  given?: { name: string | null; isArea: boolean }[];
}

/** Where the arrays of a reply lie: each value stands for `step` x `step` cells. */
interface Extent {
  left: number;
  top: number;
  step: number;
  columns: number;
  rows: number;
}

interface GroundPicture {
  extent: Extent;
  tint: Uint8Array;
  shade: Uint8Array;
  overlay: Uint8Array;
  letters?: Uint32Array;
  ramp: Rgb[];
  overlays: Rgb[];
  /** The x and y along all roads and barriers, and where each layer's numbers end. */
  vertices: Float32Array;
  lines: { end: number; colour: Rgb; isDashed: boolean }[];
  keys: [string, Rgb][];
  scale: [string, string, string] | null;
}

interface CavePicture {
  extent: Extent;
  letters: Uint32Array;
  counts: Int32Array;
  best: [Cell, string, number];
  ramp: Rgb[];
}

interface Route {
  xs: Float64Array;
  ys: Float64Array;
  distances: Float64Array;
  heights?: Float64Array;
  /** The vertex of each stop between the start and the goal. */
  stops: number[];
}

interface Reach {
  extent: Extent;
  costs: Float32Array;
  shade: Uint8Array;
  nearest?: Int32Array;
  levels: number[];
  scale: Scale;
  isTime: boolean;
  bands: [string, number][];
  bandColours: Rgb[];
  blockedSources: number[];
  areas?: Uint8Array;
}

interface Answer extends Partial<Route>, Partial<Reach> {
  command: string;
  attachments: [string, string][];
  formats: string[];
  notes: string[];
  /** The bands are each level's, then "farther" and "not reached". Sources go by their ids. */
  tables: { figures?: Figure[]; bands?: Figure[]; sources?: Figure[] };
  problem?: string;
  /** The name of the box that causes the problem. */
  culprit?: string | null;
  isPreview?: boolean;
  headings?: Uint8Array;
  edited?: Cell[];
  best?: Cell;
  end?: Cell;
}

/** Where the pointer is: in pixels, and as the nearest cell. */
interface Spot {
  x: number;
  y: number;
  cell: Cell;
  /** The same, but counting on beyond the map's edge. */
  unclamped: Cell;
  isInside: boolean;
  /** A marker within this many pixels counts as hit. */
  slack: number;
}

interface Drag {
  move(spot: Spot): void;
  end(spot: Spot): void;
  cancel(): void;
  /** A press with no movement is then not a click. */
  isPainting?: boolean;
}

/** What pointing does. Without a drag from `grab`, dragging pans the map. */
interface Tool {
  hint(): string;
  /** The keyboard's cursor may go one cell beyond the map. */
  hasRim?: boolean;
  grab?(spot: Spot): Drag | null;
  click?(spot: Spot): void;
  hover?(spot: Spot | null): void;
  remove?(spot: Spot): void;
  cursor?(spot: Spot): string;
  draw?(context: CanvasRenderingContext2D): void;
}

interface Marker {
  cell: Cell;
  shape: "disc" | "square" | "diamond" | "star";
  colour: string;
  name: string;
  label?: string;
  /** Its colour in the list of places, if that differs. */
  swatch?: string;
  value?: string;
  change?: string;
  remove?(): void;
  /** Swap it with the one above or below. */
  shift?(by: number): void;
}

type LegendEntry =
  | { ramp: Rgb[]; captions: string[] }
  | {
      keys: { name: string; colour: string; shape?: string; value?: string; change?: string }[];
      title?: string[];
    };

/** What is shown: terrain, a cave or a hill. */
interface Scene {
  tool(name: string): Tool;
  /** Whether the answer holds arrays that depend on the view. */
  needsView(): boolean;
  setPicture(picture: GroundPicture & CavePicture, isOverview: boolean): void;
  setAnswer(answer: Answer): void;
  drawMap(context: CanvasRenderingContext2D): void;
  markers(): Marker[];
  legend(): LegendEntry[];
  /** The buttons below the list of places, by their text. */
  actions(): Record<string, () => void>;
}
