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

const CHOOSING = ["Enter", " "];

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
  /** A point keeps its identity as others pass it, so a move that waits still finds it. */
  #identities = /** @type {symbol[]} */ ([]);
  #held = 0;
  /** The point that Python has just moved or added, for the frame that is about to be shown. */
  #justMoved = /** @type {number | undefined} */ (undefined);
  #isTabbing = false;
  #name = make("span");
  #boxes;
  #isFocusing = false;
  /** @type {{ pointer: number, gesture: symbol, from: Pair | null } | null} */
  #drag = null;
  /** Gestures whose point is gone or could not be added, and which must not take another. */
  #refused = new Set();

  /**
   * @param {ControlOutline} outline
   * @param {Act} act
   * @param {HTMLElement} picture
   * @param {AbortSignal} signal
   */
  constructor({ label }, act, picture, signal) {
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
    for (const kind of /** @type {const} */ (["keydown", "keyup", "pointerdown"])) {
      /** @param {Event} event */
      const note = (event) => {
        this.#isTabbing = kind === "keydown" && Object(event).key === "Tab";
      };
      addEventListener(kind, note, { capture: true, signal });
    }
    picture.append(this.#layer);
  }

  /** @param {Shown | Point[]} state */
  show(state) {
    const [held, focused] = [this.#held, this.#focused].map((index) => this.#identities[index]);
    const hadFocus = this.#focused >= 0;
    this.#identify(/** @type {Point[]} */ (state));
    const found = this.#justMoved ?? this.#identities.indexOf(held);
    const stays = this.#justMoved === undefined ? this.#identities.indexOf(focused) : -1;
    this.#justMoved = undefined;
    while (this.#handles.length < this.#points.length) this.#addHandle();
    for (const handle of this.#handles.splice(this.#points.length)) handle.remove();
    this.#held = found >= 0 ? found : Math.min(this.#held, this.#points.length - 1);
    this.#points.forEach(({ exact, at }, index) => {
      const handle = this.#handles[index];
      handle.ariaLabel = `Point ${index + 1} of ${this.#label}, at (${exact.join(", ")})`;
      handle.style.left = `${100 * at[0]}%`;
      handle.style.top = `${100 * at[1]}%`;
    });
    this.#showHeld();
    if (hadFocus) this.#focus(stays >= 0 ? stays : this.#held);
  }

  /**
   * No two points share an x, and a move changes one point: so a new x is the point that is missed.
   * @param {Point[]} points
   */
  #identify(points) {
    const known = new Map(this.#points.map(({ exact }, i) => [exact[0], this.#identities[i]]));
    const found = points.map(({ exact }) => known.get(exact[0]));
    const missed = this.#identities.filter((identity) => !found.includes(identity));
    this.#identities = found.map((identity) => identity ?? missed.shift() ?? Symbol());
    this.#points = points;
  }

  get #focused() {
    return this.#handles.indexOf(/** @type {HTMLButtonElement} */ (document.activeElement));
  }

  /**
   * Focus a handle without choosing its point.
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
    say(this.#name, `${this.#label}, point ${this.#held + 1}`);
    this.#boxes.forEach((box, axis) => {
      box.show(this.#points[this.#held].exact[axis]);
    });
  }

  #addHandle() {
    const index = this.#handles.length;
    const handle = make("button", { type: "button" });
    handle.onfocus = () => {
      // Tab passes every ring on its way to the buttons, and must not change the choice.
      if (!this.#isFocusing && !this.#isTabbing) this.#hold(index);
    };
    this.#handles.push(handle);
    this.#layer.append(handle);
  }

  #listen() {
    const layer = this.#layer;
    let tapAdds = false;
    layer.onkeydown = (event) => {
      const move = KEYS[event.key];
      if (!(move || CHOOSING.includes(event.key))) return;
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      if (this.#focused !== this.#held) this.#hold(this.#focused);
      if (move) this.#move(move);
    };
    layer.onpointerdown = (event) => {
      const isOnPoint = event.target !== layer;
      const removes = event.button === 2 || event.shiftKey;
      // A finger on an empty place may be about to scroll, so it adds a point only as it lifts.
      tapAdds = !isOnPoint && event.pointerType !== "mouse" && event.isPrimary;
      if (tapAdds || !event.isPrimary || event.button === 1) return;
      event.preventDefault();
      const [nearest, gesture] = [this.#nearest(event), Symbol()];
      this.#focus(isOnPoint ? nearest : this.#held);
      if (isOnPoint) this.#hold(nearest, gesture);
      if (!removes) this.#startDrag(event, isOnPoint, gesture);
      else if (isOnPoint) this.#move({ kind: "remove" }, gesture);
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
   * @param {symbol} gesture
   */
  #startDrag(event, isOnPoint, gesture) {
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

  /**
   * @param {number} index
   * @param {symbol} [gesture]
   */
  #hold(index, gesture) {
    const identity = this.#identities[index];
    this.#act({
      move: () => {
        const found = this.#identities.indexOf(identity);
        if (found >= 0) this.#held = found;
        else if (gesture) this.#refused.add(gesture);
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
        this.#refused.has(gesture)
          ? "nothing"
          : { ...move, control: this.#label, point: this.#held },
      gesture,
      supersedes: move.kind === "drag",
      done: ({ held }) => {
        this.#justMoved = held;
        if (held === undefined && gesture) this.#refused.add(gesture);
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
