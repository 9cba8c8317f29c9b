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
  if (filled.get(element) === markup) return;
  filled.set(element, markup);
  patch(element, make("template", { innerHTML: markup }).content);
}

/**
 * Most of a frame is as it was, and the browser need not lay out again what is left alone.
 * @param {Node} shown
 * @param {Node} wanted
 */
function patch(shown, wanted) {
  const [olds, news] = [[...shown.childNodes], [...wanted.childNodes]];
  /** @type {Node | null} */
  let end = null;
  while (olds.at(-1)?.isEqualNode(news.at(-1) ?? null)) {
    end = olds.pop() ?? null;
    news.pop();
  }
  for (const old of olds.slice(news.length)) old.remove();
  news.forEach((node, index) => {
    const old = olds[index];
    if (!old) shown.insertBefore(node, end);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Element && node instanceof Element && old.tagName === node.tagName) {
      for (const name of old.getAttributeNames()) {
        if (!node.hasAttribute(name)) old.removeAttribute(name);
      }
      for (const attribute of [...node.attributes]) {
        if (old.getAttribute(attribute.name) === attribute.value) continue;
        old.setAttributeNode(node.removeAttributeNode(attribute));
      }
      patch(old, node);
    } else if (old instanceof Text && node instanceof Text) old.data = node.data;
    else old.replaceWith(node);
  });
}

/**
 * Leaves the same text alone, so that a screen reader does not say it again.
 * @param {Element} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
