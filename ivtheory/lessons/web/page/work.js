// The controls' values in one lesson: the viewer's own, or those of a file that was opened.

import { EVERY_NEW_TAB, recall, recallLatest, remember, THIS_TAB } from "./memory.js";

const MOST_UNDONE = 100;

/**
 * @param {Values} one
 * @param {Values} other
 */
export const areSame = (one, other) =>
  Object.keys(one).every((label) => JSON.stringify(one[label]) === JSON.stringify(other[label]));

/** @param {Outline} outline */
export function progressIn(outline) {
  const work = recall(`work ${outline.key}`);
  if (work?.solves === outline.challengeKey) return "solved";
  return work?.past.length ? "started" : "not started";
}

export class Work {
  /** @type {Values} */
  values;
  /** Where Undo goes. @type {Values[]} */
  past = [];
  /** Where Redo goes. @type {Values[]} */
  future = [];
  /** The key of the challenge that Python found these very values to solve, or "". */
  solves = "";
  #outline;
  #kind;
  /** @type {symbol | undefined} */
  #gesture;

  /**
   * @param {Outline} outline
   * @param {"work" | "file"} kind
   */
  constructor(outline, kind) {
    this.#outline = outline;
    this.#kind = kind;
    const kept = recall(`${kind} ${outline.key}`);
    Object.assign(this, kept);
    this.values = { ...outline.start, ...kept?.values };
  }

  /** Python's last answer for these values, to show until it can answer again. */
  get frame() {
    const { name, challengeKey } = this.#outline;
    /** @type {{ challengeKey: string, frame: Frame } | null} */
    const kept = recall(`frame ${this.#kind} ${name}`);
    const fits = kept?.challengeKey === challengeKey;
    return fits && areSame(this.values, kept.frame.work.controls) ? kept.frame : null;
  }

  /**
   * Take Python's answer. A tab that only looks at old work leaves the browser's latest alone.
   * @param {Frame} frame
   * @param {symbol} [gesture]
   */
  record(frame, gesture) {
    const { name, challengeKey, key } = this.#outline;
    this.change(frame.work.controls, gesture);
    this.solves = frame.work.solved ? challengeKey : "";
    const stores = isLatest(`${this.#kind} ${key}`, this.values) ? this.#stores : THIS_TAB;
    remember(`${this.#kind} ${key}`, this, stores);
    remember(`frame ${this.#kind} ${name}`, { challengeKey, frame }, stores);
  }

  /**
   * Says whether the values are new.
   * @param {Values} values
   * @param {symbol} [gesture]
   */
  change(values, gesture) {
    if (areSame(values, this.values)) return false;
    const goesOn = gesture && gesture === this.#gesture;
    if (!goesOn) this.past = [...this.past, this.values].slice(-MOST_UNDONE);
    this.future = [];
    this.#become(values, gesture);
    return true;
  }

  /** @param {Values} values */
  restart(values) {
    this.past = [];
    this.future = [];
    this.#become(values);
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  get #stores() {
    return this.#kind === "work" ? EVERY_NEW_TAB : THIS_TAB;
  }

  /**
   * @param {Values[]} from
   * @param {Values[]} to
   */
  #travel(from, to) {
    const values = from.pop();
    if (!values) return;
    to.push(this.values);
    this.#become({ ...this.#outline.start, ...values });
  }

  /**
   * @param {Values} values
   * @param {symbol} [gesture]
   */
  #become(values, gesture) {
    this.values = values;
    this.solves = "";
    this.#gesture = gesture;
    remember(`${this.#kind} ${this.#outline.key}`, this, this.#stores);
  }
}

/**
 * @param {string} key
 * @param {Values} values
 */
function isLatest(key, values) {
  return areSame(recallLatest(key)?.values ?? {}, values);
}
