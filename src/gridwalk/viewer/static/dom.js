// Finding and making elements. Text is only ever added as text, so no name from a file can become markup.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement & HTMLInputElement & HTMLCanvasElement} */ (
    document.getElementById(id)
  );
}

/** @param {string} selector */
export function all(selector) {
  return /** @type {(HTMLElement & HTMLInputElement)[]} */ ([
    ...document.querySelectorAll(selector),
  ]);
}

/**
 * @param {string} tag @param {object} properties
 * @param {(Node | string | undefined | false)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== undefined && child !== false));
  return element;
}

/** @param {string} colour @param {string} shape */
export function swatch(colour, shape = "") {
  const element = make("span", { className: `swatch ${shape}` });
  element.style.background = colour;
  return element;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Replace an element's children if the data behind them has changed. Otherwise they keep their focus.
 * @param {Element} element @param {unknown} data @param {() => (Node | string)[]} children
 */
export function show(element, data, children) {
  const text = JSON.stringify(data);
  if (shown.get(element) === text) return;
  shown.set(element, text);
  element.replaceChildren(...children());
}

/** Set an element's text. A screen reader would read even an unchanged one again. @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** While `isHeld`, an element keeps the height that it had, so that what is below it stays put. @param {HTMLElement} element @param {boolean} isHeld */
export function holdHeight(element, isHeld) {
  if (!isHeld) element.style.minHeight = "";
  else element.style.minHeight ||= `${element.getBoundingClientRect().height}px`;
}
