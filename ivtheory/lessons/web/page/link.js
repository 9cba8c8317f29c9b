// The way to Python: a socket to the server, or a worker in this browser.

const RETRY_MS = 1000;
const STALL_MS = 4000;
const SLOW_LOAD_MS = 60_000;
const LOADING = "Python is loading. Your work is kept, and you can read on.";
const SLOW = "Python has not loaded after a minute. Wait, or check your connection and reload.";

/**
 * Answers come in the order of their questions. Fires "change" when `trouble` changes, and "stall"
 * when `isStalled` does.
 */
export class Link extends EventTarget {
  /** Why Python cannot answer now, or "" if it can. */
  trouble = "";
  isStalled = false;
  #stalling = 0;
  /** @type {((answer: Answer | null) => void)[]} */
  #waiting = [];
  /** @type {(message: string) => void} */
  #send = () => {};

  /** @param {Course} course */
  constructor(course) {
    super();
    if (course.python) {
      this.trouble = LOADING;
      setTimeout(() => this.trouble === LOADING && this.#become(SLOW), SLOW_LOAD_MS);
      this.#startWorker(course.python);
    } else {
      this.trouble = "Connecting…";
      this.#connect(course.edition);
    }
  }

  /**
   * Gives null if Python is lost first.
   * @param {Question} question
   * @returns {Promise<Answer | null>}
   */
  ask(question) {
    if (this.trouble) return Promise.resolve(null);
    this.#send(JSON.stringify(question));
    this.#stalling ||= setTimeout(() => this.#stall(true), STALL_MS);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** @param {string | undefined} edition */
  #connect(edition) {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    this.#send = (message) => socket.send(message);
    socket.onmessage = ({ data }) => {
      if (!this.trouble) this.#receive(data);
      else if (data === edition) this.#become("");
      else location.reload();
    };
    socket.onclose = () => {
      this.#become("The server has stopped. Your work is kept, and goes on when it returns.");
      setTimeout(() => this.#connect(edition), RETRY_MS);
    };
  }

  /** @param {PythonFiles} files */
  #startWorker(files) {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    /** @param {string} reason */
    const fail = (reason) => {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
      this.#become(`Python has failed: ${reason.replace(/\.$/, "")}. Reload to try again.`);
    };
    this.#send = (message) => worker.postMessage(message);
    worker.onmessage = ({ data }) => {
      if (typeof data === "string") this.#receive(data);
      else if (data.failure) fail(data.failure);
      else this.#become("");
    };
    worker.onerror = (event) => fail(event.message || "cannot start page/worker.js");
    worker.postMessage(files);
  }

  /** @param {string} message */
  #receive(message) {
    this.#stall(false);
    this.#waiting.shift()?.(JSON.parse(message));
  }

  /** @param {boolean} isStalled */
  #stall(isStalled) {
    clearTimeout(this.#stalling);
    this.#stalling = 0;
    if (isStalled === this.isStalled) return;
    this.isStalled = isStalled;
    this.dispatchEvent(new Event("stall"));
  }

  /** @param {string} trouble */
  #become(trouble) {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    this.#stall(false);
    for (const resolve of this.#waiting.splice(0)) resolve(null);
    this.dispatchEvent(new Event("change"));
  }
}
