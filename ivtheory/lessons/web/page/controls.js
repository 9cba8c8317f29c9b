// Sliders, choices and typed text. What is typed goes to Python as it is, to be read exactly.

import { make } from "./dom.js";

/**
 * A box for one line. It shows Python's value, except while the student is typing in it.
 * @param {Partial<HTMLInputElement>} properties
 * @param {(text: string) => void} enter
 */
export function textBox(properties, enter) {
  const input = make("input", { type: "text", autocomplete: "off", ...properties });
  Object.assign(input, { spellcheck: false, autocapitalize: "none", enterKeyHint: "done" });
  let isTyping = false;
  const finish = () => {
    if (isTyping) enter(input.value);
    isTyping = false;
  };
  input.oninput = () => {
    isTyping = true;
  };
  input.onchange = input.onblur = finish;
  /** @param {string} text */
  const show = (text) => {
    if (isTyping || input.value === text) return;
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
  track.oninput = () => {
    const step = track.valueAsNumber;
    act({ move: () => ({ kind: "slide", control, step }), gesture, supersedes: true });
  };
  track.onchange = track.onpointerdown = () => {
    gesture = Symbol();
  };
  const label = make("label", {}, make("span", {}, control), track);
  return {
    element: make("div", { className: "slider" }, label, box.input),
    show(state, isLast) {
      const { text, step } = /** @type {Shown} */ (state);
      if (isLast) track.valueAsNumber = step;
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
