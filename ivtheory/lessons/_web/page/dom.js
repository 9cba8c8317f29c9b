/**
 * An element with these properties. Children that are strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export function button(label, onclick) {
  return make("button", { type: "button", onclick }, label);
}

/** @param {string} selector */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @type {WeakMap<Element, Markup>} */
const filled = new WeakMap();

/**
 * @param {Element} element
 * @param {Markup} markup
 */
export function fill(element, markup) {
  if (filled.get(element) !== markup) element.innerHTML = markup;
  filled.set(element, markup);
}

/**
 * Leaves the same text alone, so that a screen reader does not say it again.
 * @param {Element} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
