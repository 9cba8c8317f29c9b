// Sliders, choices and typed text. What is typed goes to Python as it is, to be read exactly.

import { make } from "./dom.js";

// A finger has shown which way it is going once it has moved this far.
const SWIPE_PIXELS = 8;

/**
 * A box for one line. It shows Python's value, except while the student is typing in it.
 * @param {Partial<HTMLInputElement>} properties
 * @param {(text: string) => void} enter
 */
export function textBox(properties, enter) {
  const input = make("input", { type: "text", autocomplete: "off", ...properties });
  Object.assign(input, { spellcheck: false, autocapitalize: "none", enterKeyHint: "done" });
  let shown = "";
  const isTyping = () => input.classList.contains("typing");
  const finish = () => {
    if (isTyping()) enter(input.value);
    input.classList.remove("typing");
  };
  input.oninput = () => input.classList.add("typing");
  input.onchange = input.onblur = finish;
  input.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) finish();
    if (key !== "Escape" || !isTyping()) return;
    input.classList.remove("typing");
    input.value = shown;
  };
  /** @param {string} text */
  const show = (text) => {
    shown = text;
    if (isTyping() || input.value === text) return;
    const isSelected = input.selectionEnd !== input.selectionStart;
    input.value = text;
    if (isSelected && input === document.activeElement) input.select();
  };
  return { input, show };
}

/**
 * @param {ControlOutline & { kind: "slider" }} outline
 * @param {Act} act
 * @returns {Widget}
 */
export function slider({ label: control, steps, range }, act) {
  const track = make("input", { type: "range", min: "0", max: String(steps) });
  const box = textBox({ ariaLabel: `${control}, exactly`, title: range }, typed(control, act));
  let gesture = Symbol();
  let shownStep = 0;
  /**
   * A finger on the track, until it proves to be a tap or a slide and not a scroll.
   * @type {{ from: Pair, step?: number, scrolls?: boolean } | null}
   */
  let finger = null;
  /** @param {number} step */
  const slide = (step) => {
    track.valueAsNumber = shownStep = step;
    act({ move: () => ({ kind: "slide", control, step }), gesture, supersedes: true });
  };
  const trustFinger = () => {
    if (finger?.scrolls) return;
    if (finger?.step !== undefined) slide(finger.step);
    finger = null;
  };
  track.oninput = () => {
    if (!finger) return slide(track.valueAsNumber);
    finger.step = track.valueAsNumber;
    track.valueAsNumber = shownStep;
  };
  track.onchange = () => {
    gesture = Symbol();
  };
  track.onpointerdown = ({ pointerType, clientX, clientY }) => {
    gesture = Symbol();
    finger = pointerType === "mouse" ? null : { from: [clientX, clientY] };
  };
  track.onpointermove = ({ clientX, clientY }) => {
    if (!finger) return;
    const [across, down] = [clientX - finger.from[0], clientY - finger.from[1]].map(Math.abs);
    if (Math.max(across, down) < SWIPE_PIXELS) return;
    if (across > down) trustFinger();
    else finger.scrolls = true;
  };
  track.onpointerup = trustFinger;
  track.onpointercancel = () => {
    if (finger) finger.scrolls = true;
  };
  // The browser may go on moving the track after it has cancelled the pointer, until the touch ends.
  for (const end of ["touchend", "touchcancel", "keydown"]) {
    track.addEventListener(end, () => {
      finger = null;
    });
  }
  const label = make("label", {}, make("span", {}, control), track);
  return {
    element: make("div", { className: "slider" }, label, box.input),
    show(state, isLast) {
      const { text, step } = /** @type {Shown} */ (state);
      if (isLast) track.valueAsNumber = shownStep = step;
      track.ariaValueText = text;
      box.show(text);
    },
  };
}

/**
 * @param {ControlOutline & { kind: "choice" }} outline
 * @param {Act} act
 * @returns {Widget}
 */
export function choice({ label, options }, act) {
  const select = make("select", {}, ...options.map((word) => new Option(word, word)));
  select.onchange = () => typed(label, act)(select.value);
  return {
    element: make("label", { className: "choice" }, make("span", {}, label), select),
    show(state, isLast) {
      if (isLast) select.value = /** @type {Shown} */ (state).text;
    },
  };
}

/**
 * @param {ControlOutline} outline
 * @param {Act} act
 * @returns {Widget}
 */
export function text({ label }, act) {
  const box = textBox({}, typed(label, act));
  return {
    element: make("label", { className: "text" }, make("span", {}, label), box.input),
    show(state, isLast) {
      if (isLast) box.show(/** @type {Shown} */ (state).text);
    },
  };
}

/**
 * @param {string} control
 * @param {Act} act
 */
function typed(control, act) {
  return (/** @type {string} */ text) => act({ move: () => ({ kind: "type", control, text }) });
}
