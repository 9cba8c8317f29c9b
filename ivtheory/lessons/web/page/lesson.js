// One lesson on the page. Moves go to Python one at a time, and each answer is a frame to show.

import { choice, slider, text } from "./controls.js";
import { button, fill, make, say } from "./dom.js";
import { recall, remember, Work } from "./memory.js";
import { Points } from "./points.js";

// Pictures are laid out in points, so their letters grow with the page's.
const POINTS_PER_REM = 11.5;
const REDRAW = Symbol();

export class LessonPage {
  #outline;
  #link;
  #mostBytes;
  #work;
  #closing = new AbortController();
  #resizing = new ResizeObserver(() => this.#redraw());
  /** @type {Step[]} */
  #waiting = [];
  #isAsking = false;
  /** What Python last made of this tab's work. @type {Frame | null} */
  #frame = null;

  #panels;
  #widgets;
  #rest = make("div", { className: "rest" });
  #numbers = make("dl");
  #remark = make("p", { className: "remark" });
  #verdict = make("p", { className: "verdict" });
  #spoken = make("p", { className: "unseen", role: "status" });
  #notice = make("p", { className: "notice", ariaLive: "polite" });
  #student = make("input", { type: "text", autocomplete: "name", maxLength: 100 });
  #undo = button("Undo", () => this.#travel("undo"));
  #redo = button("Redo", () => this.#travel("redo"));
  #save = button("Save", () => this.#act({ move: () => this.#download() }));
  /** @type {HTMLFieldSetElement[]} */
  #needingPython = [];

  /**
   * @param {Outline} outline
   * @param {import("./link.js").Link} link
   * @param {number} mostBytes
   */
  constructor(outline, link, mostBytes) {
    this.#outline = outline;
    this.#link = link;
    this.#mostBytes = mostBytes;
    this.#work = new Work(outline);
    this.#panels = outline.panels.map(panel);
    this.#widgets = outline.controls.map((control) => this.#widget(control));
    this.element = make(
      "div",
      { className: "lesson" },
      make("h1", { innerHTML: outline.title, tabIndex: -1 }),
      make("p", { className: "explanation", innerHTML: outline.explanation }),
      this.#challenge(),
      this.#pictures(),
      make("section", { className: "numbers", ariaLabel: "Numbers" }, this.#numbers, this.#remark),
      this.#controls(),
      this.#files(),
      this.#spoken,
    );
    this.element.dataset.name = outline.name;
    this.#show(matchMedia("(width < 40rem)").matches ? outline.narrow : outline.wide);
    const { signal } = this.#closing;
    link.addEventListener("change", () => this.#redraw(), { signal });
    addEventListener("keydown", (event) => this.#shortcut(event), { signal });
    for (const { picture } of this.#panels) this.#resizing.observe(picture);
    this.#enable();
    queueMicrotask(() => this.#redraw());
  }

  close() {
    this.#closing.abort();
    this.#resizing.disconnect();
  }

  /**
   * @param {ControlOutline} control
   * @returns {Widget}
   */
  #widget(control) {
    /** @type {Act} */
    const act = (step) => this.#act(step);
    if (control.kind === "slider") return slider(control, act);
    if (control.kind === "choice") return choice(control, act);
    if (control.kind === "text") return text(control, act);
    return new Points(control, act, this.#panels[control.panel].picture);
  }

  #pictures() {
    const figures = this.#panels.map(({ figure }) => figure);
    const grid = make("div", { className: "grid" }, ...figures);
    grid.style.setProperty("--rows", String(this.#outline.grid[0]));
    grid.style.setProperty("--columns", String(this.#outline.grid[1]));
    return this.#fieldset("pictures", "Pictures", grid, this.#rest);
  }

  #challenge() {
    const { challenge, hint } = this.#outline;
    const folded = make("details", {}, make("summary", {}, "Hint"), make("p", { innerHTML: hint }));
    return make(
      "section",
      { className: "challenge" },
      make("h2", {}, "Challenge"),
      this.#verdict,
      make("p", { innerHTML: challenge }),
      hint && folded,
    );
  }

  #controls() {
    const widgets = this.#widgets.map((widget) => widget.element);
    const controls = this.#fieldset("controls", "Controls", ...widgets);
    return make("div", { className: "dock" }, this.#notice, controls);
  }

  #files() {
    const chooser = make("input", { type: "file", accept: ".json", hidden: true });
    chooser.onchange = async () => {
      for (const file of chooser.files ?? []) await this.#open(file);
      chooser.value = "";
    };
    this.#student.value = recall("student") ?? "";
    this.#student.oninput = () => remember("student", this.#student.value);
    const reset = button("Reset", () => this.#act({ move: () => ({ kind: "reset" }) }));
    const open = button("Open", () => chooser.click());
    return make(
      "section",
      { className: "files", ariaLabel: "Your work" },
      this.#fieldset("", "Changes", this.#undo, this.#redo, reset, open, chooser),
      make("div", {}, make("label", {}, "Your name", this.#student), this.#save),
    );
  }

  /**
   * @param {string} className
   * @param {string} ariaLabel
   * @param {HTMLElement[]} children
   */
  #fieldset(className, ariaLabel, ...children) {
    const fieldset = make("fieldset", { className, ariaLabel }, ...children);
    this.#needingPython.push(fieldset);
    return fieldset;
  }

  #redraw() {
    this.#enable();
    this.#act({ move: () => "redraw", gesture: REDRAW, supersedes: true });
  }

  /** @param {Step} step */
  async #act(step) {
    const last = this.#waiting.at(-1);
    if (step.supersedes && last?.supersedes && step.gesture === last.gesture) this.#waiting.pop();
    this.#waiting.push(step);
    if (this.#isAsking) return;
    this.#isAsking = true;
    this.element.ariaBusy = "true";
    try {
      for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
        await this.#take(next);
      }
    } finally {
      this.#isAsking = false;
      this.element.ariaBusy = "false";
    }
  }

  /** @param {Step} step */
  async #take(step) {
    const move = step.move();
    if (move === "nothing") return;
    const answer = await this.#link.ask({
      lesson: this.#outline.name,
      values: this.#work.values,
      move: move === "redraw" ? null : move,
      sizes: this.#sizes(),
    });
    if (!answer) return;
    if ("failure" in answer) {
      if (this.#frame) this.#show(this.#frame);
      else if (this.#work.record(this.#outline.wide.work)) this.#redraw();
      say(this.#notice, `The lesson failed, so that move was not made. ${answer.failure}`);
      return;
    }
    this.#frame = answer;
    this.#work.record(answer.work, step.gesture);
    step.done?.(answer);
    this.#show(answer);
    this.#enable();
    if (answer.notice || step.gesture !== REDRAW) say(this.#notice, answer.notice ?? "");
  }

  /** @returns {Pair[]} */
  #sizes() {
    const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
    /** @param {number} pixels */
    const points = (pixels) => Math.max((pixels / rem) * POINTS_PER_REM, 1);
    return this.#panels.map(({ picture }) => {
      const { width, height } = picture.getBoundingClientRect();
      return [points(width), points(height)];
    });
  }

  /** @param {Frame} frame */
  #show(frame) {
    this.#panels.forEach(({ drawing, caption }, index) => {
      fill(drawing, frame.pictures[index].svg);
      fill(caption, frame.pictures[index].caption);
    });
    this.#widgets.forEach((widget, index) => {
      widget.show(frame.controls[index], !this.#waiting.length);
    });
    fill(this.#rest, frame.rest);
    fill(this.#numbers, frame.numbers);
    fill(this.#remark, frame.remark);
    say(this.#spoken, frame.spoken);
    say(this.#verdict, frame.work.solved ? "✓ Solved" : "not yet");
    this.element.classList.toggle("solved", frame.work.solved);
  }

  #enable() {
    const isLive = !this.#link.trouble && this.#frame !== null;
    this.element.classList.toggle("live", isLive);
    for (const fieldset of this.#needingPython) fieldset.disabled = !isLive;
    this.#save.disabled = this.#frame === null;
    // A disabled button would drop the keyboard's focus as the last step is undone.
    this.#undo.ariaDisabled = String(!this.#work.past.length);
    this.#redo.ariaDisabled = String(!this.#work.future.length);
  }

  /** @param {"undo" | "redo"} direction */
  #travel(direction) {
    this.#act({
      move: () => {
        this.#work[direction]();
        return "redraw";
      },
    });
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "text";
    const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (isTyping || this.#link.trouble || (key !== "z" && key !== "y")) return;
    event.preventDefault();
    this.#travel(event.shiftKey || key === "y" ? "redo" : "undo");
  }

  /** @returns {"nothing"} */
  #download() {
    const student = this.#student.value.trim();
    const content = JSON.stringify({ ...this.#frame?.work, student });
    const words = [this.#outline.name, ...(student.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])];
    const download = `${words.join("-")}.json`;
    const href = URL.createObjectURL(new Blob([`${content}\n`], { type: "application/json" }));
    make("a", { href, download }).click();
    say(this.#notice, `Saved ${download} with your downloads. Hand in that file.`);
    return "nothing";
  }

  /** @param {File} file */
  async #open(file) {
    if (file.size > this.#mostBytes) {
      say(this.#notice, `${file.name} is too large to be a saved lesson.`);
      return;
    }
    const content = [...new Uint8Array(await file.arrayBuffer())];
    this.#act({ move: () => ({ kind: "open", name: file.name, content }) });
  }
}

/** @param {Outline["panels"][number]} outline */
function panel({ area, small, tall }) {
  const caption = make("figcaption");
  const drawing = make("div");
  const picture = make("div", { className: "picture" }, drawing);
  const figure = make(
    "figure",
    { className: small ? "small" : tall ? "tall" : "" },
    caption,
    picture,
  );
  figure.style.setProperty("--area", area);
  return { figure, caption, picture, drawing };
}
