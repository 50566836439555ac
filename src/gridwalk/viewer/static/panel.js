// What the panel reports: figures, places, the legend, and the files and the command to take away.

import { byId, make, show, swatch, write } from "./dom.js";
import { css } from "./raster.js";

const MOST_PLACES = 200;
const SHIFTS = [
  { by: -1, word: "earlier", sign: "↑" },
  { by: 1, word: "later", sign: "↓" },
];
/** @type {Record<string, string>} */
const CONTENTS = {
  ".gpx": "A track for a GPS device",
  ".gif": "An animation",
  ".png": "A picture",
  ".pdf": "A picture",
  ".svg": "A picture",
  ".csv": "A table",
  ".xlsx": "A workbook",
  ".tif": "A raster of costs",
  ".asc": "A raster of costs",
  ".npy": "A NumPy array",
};

/** @param {string | undefined} change */
function changeOf(change) {
  return make("span", { className: "change" }, change);
}

/** @param {Answer} answer @param {string[]} notes @param {(wanted: string) => void} download */
export function showAnswer({ tables, command, formats, attachments, isTime }, notes, download) {
  const figures = tables.figures ?? [];
  show(byId("figures"), figures, () =>
    figures.map(([name, value, change]) =>
      make("div", {}, make("dt", {}, name), make("dd", {}, make("b", {}, value), changeOf(change))),
    ),
  );
  // The first figure is for the same limit as the sources' own.
  write(byId("places-title"), tables.sources ? `${figures[0][0]}, by nearest source` : "");
  show(byId("notes"), notes, () => notes.map((note) => make("li", {}, note)));
  /** @param {string} wanted @param {string} text */
  const button = (wanted, text) => {
    const properties = {
      title: CONTENTS[wanted] ?? "",
      ariaLabel: `Download ${text}`,
      onclick: () => download(wanted),
    };
    return make("button", { className: "download", ...properties }, text);
  };
  show(byId("formats"), formats, () => formats.map((suffix) => button(suffix, suffix)));
  show(byId("attachments"), attachments, () =>
    attachments.map(([role, name]) => button(role, name)),
  );
  byId("levels").placeholder = `automatic, or like ${isTime ? "30, 60 min" : "100, 200, 500"}`;
  byId("needs").hidden = attachments.length === 0;
  if (byId("command").value !== command) byId("command").value = command;
}

/** @param {Marker[]} markers */
export function showPlaces(markers) {
  const listed = markers.slice(0, MOST_PLACES);
  const rows = () =>
    listed.map(({ name, value, shape, colour, remove, shift, ...marker }, index) =>
      make(
        "li",
        {},
        swatch(marker.swatch ?? colour, shape),
        make("span", { className: "name", title: name }, name),
        make("span", { className: "value" }, value),
        changeOf(marker.change),
        ...(shift && markers.length > 1 ? SHIFTS : []).map(({ by, word, sign }) => {
          const disabled = !(index + by in markers);
          const ariaLabel = `Move ${name} ${word}`;
          return make(
            "button",
            { ariaLabel, title: ariaLabel, disabled, onclick: () => shift?.(by) },
            sign,
          );
        }),
        remove &&
          make("button", { ariaLabel: `Remove ${name}`, title: "Remove", onclick: remove }, "×"),
      ),
    );
  const rest = markers.length - listed.length;
  show(byId("places"), [listed, rest], () =>
    rest ? [...rows(), make("li", {}, `and ${rest} more`)] : rows(),
  );
}

/** @param {HTMLElement} element @param {Record<string, () => void>} actions What each button does, by its text. */
export function showActions(element, actions) {
  const names = Object.keys(actions);
  show(element, names, () => names.map((name) => make("button", { className: "link" }, name)));
  element
    .querySelectorAll("button")
    .forEach((button, index) => (button.onclick = actions[names[index]]));
}

/** @param {string[]} texts */
function captions(texts) {
  return make("div", { className: "caption" }, ...texts.map((text) => make("span", {}, text)));
}

/** @param {LegendEntry} entry */
function legendPart(entry) {
  if ("ramp" in entry) {
    const bar = make("div", { className: "ramp" });
    bar.style.background = `linear-gradient(to right, ${entry.ramp.map(css).join(", ")})`;
    return make("div", {}, bar, captions(entry.captions));
  }
  const keys = entry.keys.map(({ name, colour, shape, value, change }) =>
    make(
      "div",
      { className: "key" },
      swatch(colour, shape),
      make("span", { className: "name" }, name),
      value && make("span", { className: "value" }, value),
      changeOf(change),
    ),
  );
  const className = entry.keys.some(({ value }) => value) ? "keys column" : "keys";
  return make("div", {}, entry.title && captions(entry.title), make("div", { className }, ...keys));
}

/** @param {LegendEntry[]} entries */
export function showLegend(entries) {
  const filled = entries.filter((entry) => "ramp" in entry || entry.keys.length > 0);
  show(byId("legend"), filled, () => filled.map(legendPart));
}

/** @param {() => Promise<void>} whenSettled */
export function enableCopying(whenSettled) {
  const button = byId("copy");
  button.onclick = async () => {
    const text = whenSettled().then(() => {
      byId("command").select();
      return new Blob([byId("command").value], { type: "text/plain" });
    });
    // Safari allows copying only within the click itself, so the text is promised and follows.
    const copy = async () => navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
    const isCopied = await copy().then(
      () => true,
      () => false,
    );
    button.textContent = isCopied ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}
