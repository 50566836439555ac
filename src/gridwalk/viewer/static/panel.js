// What the panel reports: figures, places, the legend, and the files and the command to take away.

import { byId, make, show, swatch } from "./dom.js";
import { css } from "./raster.js";

const MOST_PLACES = 200;
/** @type {Record<string, string>} */
const CONTENTS = {
  ".gpx": "A track for a GPS device",
  ".gif": "An animation",
  ".png": "A picture",
  ".pdf": "A picture",
  ".svg": "A picture",
  ".csv": "A table",
  ".tif": "A raster of costs",
  ".asc": "A raster of costs",
  ".npy": "A NumPy array",
};

/** @param {Answer} answer @param {string[]} notes @param {(wanted: string) => void} download */
export function showAnswer(
  { figures = [], command, formats, attachments, isTime },
  notes,
  download,
) {
  show(byId("figures"), figures, () =>
    figures.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value))),
  );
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
  byId("levels").placeholder = `automatic, or like ${isTime ? "30min, 1h, 2h" : "100, 200, 500"}`;
  byId("needs").hidden = attachments.length === 0;
  if (byId("command").value !== command) byId("command").value = command;
}

/** @param {Marker[]} markers */
export function showPlaces(markers) {
  const listed = markers.slice(0, MOST_PLACES);
  const rows = () =>
    listed.map(({ name, value, shape, colour, remove, ...marker }) =>
      make(
        "li",
        {},
        swatch(marker.swatch ?? colour, shape),
        make("span", { className: "name", title: name }, name),
        make("span", { className: "value" }, value),
        remove &&
          make("button", { ariaLabel: `Remove ${name}`, title: "Remove", onclick: remove }, "×"),
      ),
    );
  const rest = markers.length - listed.length;
  show(byId("places"), [listed, rest], () =>
    rest ? [...rows(), make("li", {}, `and ${rest} more`)] : rows(),
  );
  byId("clear").hidden = !markers.some(({ remove }) => remove);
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
  const keys = entry.keys.map(({ name, colour, shape, value }) =>
    make(
      "div",
      { className: "key" },
      swatch(colour, shape),
      make("span", { className: "name" }, name),
      value && make("span", { className: "value" }, value),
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
    await whenSettled();
    byId("command").select();
    const isCopied = await navigator.clipboard.writeText(byId("command").value).then(
      () => true,
      () => false,
    );
    button.textContent = isCopied ? "Copied" : "Press Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  };
}
