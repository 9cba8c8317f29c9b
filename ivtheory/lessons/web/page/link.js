// The way to Python: a socket to the server, or a worker in this browser.

const RETRY_MS = 1000;

/** Answers come in the order of their questions. Fires "change" when `trouble` does. */
export class Link extends EventTarget {
  /** Why Python cannot answer now, or "" if it can. */
  trouble = "";
  /** @type {((answer: Answer | null) => void)[]} */
  #waiting = [];
  /** @type {(message: string) => void} */
  #send = () => {};

  /** @param {Course} course */
  constructor(course) {
    super();
    if (course.python) {
      this.trouble = "Python is loading. You can read on meanwhile.";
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
    const fail = (reason) => this.#become(`Python has failed: ${reason} Reload to try again.`);
    this.#send = (message) => worker.postMessage(message);
    worker.onmessage = ({ data }) => {
      if (typeof data === "string") this.#receive(data);
      else if (data.failure) fail(data.failure);
      else this.#become("");
    };
    worker.onerror = (event) => fail(event.message ?? "its worker did not start.");
    worker.postMessage(files);
  }

  /** @param {string} message */
  #receive(message) {
    this.#waiting.shift()?.(JSON.parse(message));
  }

  /** @param {string} trouble */
  #become(trouble) {
    if (trouble === this.trouble) return;
    this.trouble = trouble;
    for (const resolve of this.#waiting.splice(0)) resolve(null);
    this.dispatchEvent(new Event("change"));
  }
}
