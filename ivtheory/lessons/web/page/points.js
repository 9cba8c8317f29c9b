// Points on a picture, for a mouse, a finger or a keyboard. Python decides where they land.

import { textBox } from "./controls.js";
import { button, make, say } from "./dom.js";

const HELP =
  "Drag a ring, or use the arrow keys on it. Click or tap an empty place to add a point.";
// A press that strays less than this is a tap, which picks a point and leaves it where it is.
const TAP_PIXELS = 4;
/** @type {Record<string, PointMove>} */
const KEYS = {
  ArrowLeft: { kind: "nudge", by: [-1, 0] },
  ArrowRight: { kind: "nudge", by: [1, 0] },
  ArrowUp: { kind: "nudge", by: [0, 1] },
  ArrowDown: { kind: "nudge", by: [0, -1] },
  Delete: { kind: "remove" },
  Backspace: { kind: "remove" },
};

/** @implements {Widget} */
export class Points {
  #label;
  #act;
  #picture;
  #layer = make("div", { className: "handles" });
  /** @type {HTMLButtonElement[]} */
  #handles = [];
  /** @type {Point[]} */
  #points = [];
  #held = 0;
  #name = make("span");
  #boxes;
  #isFocusing = false;
  /** @type {{ pointer: number, gesture: symbol, from: Pair | null } | null} */
  #drag = null;
  /** A gesture whose point could not be added, and which must not drag another instead. */
  #refused = Symbol();

  /**
   * @param {ControlOutline} outline
   * @param {Act} act
   * @param {HTMLElement} picture
   */
  constructor({ label }, act, picture) {
    this.#label = label;
    this.#act = act;
    this.#picture = picture;
    this.#boxes = ["x", "y"].map((name, axis) =>
      textBox({ ariaLabel: `${name} of the chosen point in ${label}` }, (text) =>
        this.#move({ kind: "place", axis, text }),
      ),
    );
    this.element = make(
      "div",
      { className: "points", role: "group", ariaLabel: label },
      make("span", {}, this.#name, ...this.#boxes.map((box) => box.input)),
      make(
        "span",
        {},
        button("Remove point", () => this.#move({ kind: "remove" })),
        button("Add point", () => this.#move({ kind: "add" })),
      ),
      make("small", {}, HELP),
    );
    this.#listen();
    picture.append(this.#layer);
  }

  /** @param {Shown | Point[]} state */
  show(state) {
    this.#points = /** @type {Point[]} */ (state);
    const hadFocus = this.#layer.contains(document.activeElement);
    while (this.#handles.length < this.#points.length) this.#addHandle();
    for (const handle of this.#handles.splice(this.#points.length)) handle.remove();
    this.#held = Math.min(this.#held, this.#points.length - 1);
    this.#points.forEach(({ exact, at }, index) => {
      const handle = this.#handles[index];
      handle.ariaLabel = `Point ${index + 1} of ${this.#label}, at (${exact.join(", ")})`;
      handle.style.left = `${100 * at[0]}%`;
      handle.style.top = `${100 * at[1]}%`;
    });
    this.#showHeld();
    if (hadFocus) this.#focus(this.#held);
  }

  /**
   * Focus a handle without choosing its point again, as the Tab key would.
   * @param {number} index
   */
  #focus(index) {
    if (document.activeElement === this.#handles[index]) return;
    this.#isFocusing = true;
    this.#handles[index].focus({ preventScroll: true });
    this.#isFocusing = false;
  }

  #showHeld() {
    this.#handles.forEach((handle, index) => {
      handle.classList.toggle("held", index === this.#held);
    });
    say(this.#name, `point ${this.#held + 1}`);
    this.#boxes.forEach((box, axis) => {
      box.show(this.#points[this.#held].exact[axis]);
    });
  }

  #addHandle() {
    const index = this.#handles.length;
    const handle = make("button", { type: "button" });
    handle.onfocus = () => {
      if (!this.#isFocusing) this.#hold(index);
    };
    this.#handles.push(handle);
    this.#layer.append(handle);
  }

  #listen() {
    const layer = this.#layer;
    let tapAdds = false;
    layer.onkeydown = (event) => {
      if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#move(KEYS[event.key]);
    };
    layer.onpointerdown = (event) => {
      const isOnPoint = event.target !== layer;
      const removes = event.button === 2 || event.shiftKey;
      // A finger on an empty place may be about to scroll, so it adds a point only as it lifts.
      tapAdds = !isOnPoint && event.pointerType !== "mouse" && event.isPrimary;
      if (tapAdds || !event.isPrimary || event.button === 1) return;
      event.preventDefault();
      this.#focus(this.#nearest(event));
      if (isOnPoint) this.#hold(this.#nearest(event));
      if (!removes) this.#startDrag(event, isOnPoint);
      else if (isOnPoint) this.#move({ kind: "remove" });
    };
    layer.onclick = (event) => {
      if (tapAdds && event.target === layer) this.#move({ kind: "add", at: this.#placeOf(event) });
    };
    layer.onpointermove = (event) => this.#continueDrag(event);
    layer.onlostpointercapture = (event) => {
      if (event.pointerId === this.#drag?.pointer) this.#drag = null;
    };
    layer.oncontextmenu = (event) => event.preventDefault();
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} isOnPoint
   */
  #startDrag(event, isOnPoint) {
    const gesture = Symbol();
    this.#drag = { pointer: event.pointerId, gesture, from: [event.clientX, event.clientY] };
    this.#layer.setPointerCapture(event.pointerId);
    if (!isOnPoint) this.#move({ kind: "add", at: this.#placeOf(event) }, gesture);
  }

  /** @param {PointerEvent} event */
  #continueDrag(event) {
    const drag = this.#drag;
    if (drag?.pointer !== event.pointerId) return;
    if (drag.from && distance(event, drag.from) < TAP_PIXELS) return;
    drag.from = null;
    this.#move({ kind: "drag", at: this.#placeOf(event) }, drag.gesture);
  }

  /** @param {number} index */
  #hold(index) {
    this.#act({
      move: () => {
        this.#held = Math.min(index, this.#points.length - 1);
        this.#showHeld();
        return "nothing";
      },
    });
  }

  /**
   * @param {PointMove} move
   * @param {symbol} [gesture]
   */
  #move(move, gesture) {
    this.#act({
      move: () =>
        gesture === this.#refused
          ? "nothing"
          : { ...move, control: this.#label, point: this.#held },
      gesture,
      supersedes: move.kind === "drag",
      done: ({ held }) => {
        if (held !== undefined) this.#held = held;
        else if (gesture) this.#refused = gesture;
      },
    });
  }

  /** @param {MouseEvent} event */
  #nearest(event) {
    const { left, top, width, height } = this.#picture.getBoundingClientRect();
    const gaps = this.#points.map(({ at }) =>
      distance(event, [left + at[0] * width, top + at[1] * height]),
    );
    return gaps.indexOf(Math.min(...gaps));
  }

  /**
   * @param {MouseEvent} event
   * @returns {Pair}
   */
  #placeOf(event) {
    const { left, top, width, height } = this.#picture.getBoundingClientRect();
    return [(event.clientX - left) / width, (event.clientY - top) / height];
  }
}

/**
 * @param {MouseEvent} event
 * @param {Pair} pixel
 */
function distance(event, [x, y]) {
  return Math.hypot(event.clientX - x, event.clientY - y);
}
