// What outlives the page. A new tab copies the browser's latest work once, and then has its own.

const PREFIX = `ivtheory ${location.pathname.replace(/index\.html$/, "")} `;
/** The time of the last clearing. A tab that holds another time has work from before it. */
const CLEARED = `${PREFIX}cleared`;
/** @typedef {"sessionStorage" | "localStorage"} Store */
/** @type {Store[]} */
export const THIS_TAB = ["sessionStorage"];
/** @type {Store[]} */
export const EVERY_NEW_TAB = ["sessionStorage", "localStorage"];

/** @type {Map<string, string>} */
const kept = new Map();
/** How often this tab has cleared the work. */
export let clearings = 0;

/** @param {Storage} storage */
const keysIn = (storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX));

/** @param {Storage} storage */
function empty(storage) {
  for (const key of keysIn(storage)) storage.removeItem(key);
}

// A browser may forbid storage, or have none left. The lessons then go on without it.
try {
  const cleared = localStorage.getItem(CLEARED) ?? "never";
  const isOutdated = (sessionStorage.getItem(CLEARED) ?? cleared) !== cleared;
  if (isOutdated) empty(sessionStorage);
  const isNew = !sessionStorage.getItem(CLEARED);
  for (const storage of isNew ? [localStorage, sessionStorage] : [sessionStorage]) {
    for (const key of keysIn(storage)) kept.set(key, storage.getItem(key) ?? "null");
  }
  kept.set(CLEARED, cleared);
  if (isNew) for (const [key, text] of kept) sessionStorage.setItem(key, text);
} catch {}

addEventListener("storage", ({ key, newValue }) => {
  if (key === CLEARED && newValue) location.reload();
});

/** @param {string} key */
export function recall(key) {
  return JSON.parse(kept.get(PREFIX + key) ?? "null");
}

/**
 * What a new tab would recall.
 * @param {string} key
 */
export function recallLatest(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value, stores = EVERY_NEW_TAB) {
  const text = JSON.stringify(value);
  kept.set(PREFIX + key, text);
  for (const store of stores) {
    try {
      write(window[store], PREFIX + key, text);
    } catch {}
  }
}

/**
 * Pictures can be drawn again, so they give up their room to work.
 * @param {Storage} storage
 * @param {string} key
 * @param {string} text
 */
function write(storage, key, text) {
  try {
    storage.setItem(key, text);
  } catch {
    const frames = keysIn(storage).filter((other) => other.startsWith(`${PREFIX}frame `));
    for (const frame of frames) storage.removeItem(frame);
    storage.setItem(key, text);
  }
}

/** Forget the name and all work, in every tab. */
export function forgetAll() {
  clearings += 1;
  kept.clear();
  try {
    for (const store of EVERY_NEW_TAB) empty(window[store]);
    const now = String(Date.now());
    for (const store of EVERY_NEW_TAB) window[store].setItem(CLEARED, now);
  } catch {}
}
