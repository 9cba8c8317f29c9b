// Work that outlives the page. Each tab has its own, and a new tab starts from the latest.

const MOST_UNDONE = 100;
const SITE = location.pathname.replace(/index\.html$/, "");
const STORES = /** @type {const} */ (["sessionStorage", "localStorage"]);

/**
 * A browser may forbid storage, or have none left. The lessons then go on without it.
 * @param {string} key
 */
export function recall(key) {
  try {
    const kept = STORES.map((store) => window[store].getItem(`ivtheory ${SITE} ${key}`));
    return JSON.parse(kept.find(Boolean) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 * @param {readonly (typeof STORES)[number][]} stores
 */
export function remember(key, value, stores = STORES) {
  try {
    for (const store of stores) {
      window[store].setItem(`ivtheory ${SITE} ${key}`, JSON.stringify(value));
    }
  } catch {}
}

/** @param {Outline} outline */
export function progressIn(outline) {
  if (recall(`solved ${outline.key}`)) return "solved";
  return recall(`work ${outline.key}`)?.past.length ? "started" : "not started";
}

/** The controls' values in one lesson, with those that Undo and Redo go to. */
export class Work {
  /** @type {Values} */
  values;
  /** @type {Values[]} */
  past = [];
  /** @type {Values[]} */
  future = [];
  #key;
  /** @type {symbol | undefined} */
  #gesture;

  /** @param {Outline} outline */
  constructor(outline) {
    this.#key = outline.key;
    this.values = outline.wide.work.controls;
    Object.assign(this, recall(`work ${this.#key}`));
    remember(`work ${this.#key}`, this, ["sessionStorage"]);
  }

  /**
   * Says whether the values are new.
   * @param {Frame["work"]} work
   * @param {symbol} [gesture]
   */
  record({ controls, solved }, gesture) {
    if (solved) remember(`solved ${this.#key}`, true);
    if (JSON.stringify(controls) === JSON.stringify(this.values)) return false;
    const goesOn = gesture && gesture === this.#gesture;
    if (!goesOn) this.past = [...this.past, this.values].slice(-MOST_UNDONE);
    this.future = [];
    this.#become(controls, gesture);
    return true;
  }

  undo() {
    this.#travel(this.past, this.future);
  }

  redo() {
    this.#travel(this.future, this.past);
  }

  /**
   * @param {Values[]} from
   * @param {Values[]} to
   */
  #travel(from, to) {
    const values = from.pop();
    if (!values) return;
    to.push(this.values);
    this.#become(values);
  }

  /**
   * @param {Values} values
   * @param {symbol} [gesture]
   */
  #become(values, gesture) {
    this.values = values;
    this.#gesture = gesture;
    remember(`work ${this.#key}`, this);
  }
}
