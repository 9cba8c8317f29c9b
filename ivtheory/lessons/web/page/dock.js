// The controls' place at the foot of the screen, and the notices at its head.

import { button, make, say } from "./dom.js";

/**
 * The list of controls, with a button that counts those below its edge, and scrolls to them.
 * @param {HTMLElement} list
 * @param {AbortSignal} signal
 */
export function dock(list, signal) {
  const more = button("", () => {
    const isAtEnd = !count();
    list.scrollTo({ top: isAtEnd ? 0 : list.scrollTop + 0.8 * list.clientHeight });
  });
  more.className = "more";
  const count = () => {
    const edge = list.getBoundingClientRect().bottom;
    const boxes = [...list.children].map((control) => control.getBoundingClientRect());
    return boxes.filter(({ bottom }) => bottom > edge + 2).length;
  };
  const update = () => {
    const below = count();
    more.hidden = !below && !list.scrollTop;
    say(more, below ? `▾ ${below} more ${below > 1 ? "controls" : "control"}` : "▴ First controls");
  };
  list.addEventListener("scroll", update, { passive: true });
  const resizing = new ResizeObserver(() => requestAnimationFrame(update));
  for (const element of [list, ...list.children]) resizing.observe(element);
  signal.addEventListener("abort", () => resizing.disconnect());
  more.hidden = true;
  return make("div", { className: "dock" }, list, more);
}

/** A message that stays until the next move, or until it is dismissed. */
export class Notice {
  #text = make("p", { className: "notice", ariaLive: "polite" });
  #dismiss = button("×", () => this.say(""));
  element = make("div", { className: "noticeboard" }, this.#text, this.#dismiss);

  constructor() {
    this.#dismiss.ariaLabel = "Dismiss";
    this.#text.onclick = () => getSelection()?.isCollapsed && this.say("");
  }

  /** @param {string} text */
  say(text) {
    say(this.#text, text);
  }
}
