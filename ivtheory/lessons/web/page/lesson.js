// One lesson on the page. Moves go to Python one at a time, and each answer is a frame to show.

import { choice, slider, text } from "./controls.js";
import { Desk } from "./desk.js";
import { dock, Notice } from "./dock.js";
import { button, fill, make, say } from "./dom.js";
import { clearings } from "./memory.js";
import { Points } from "./points.js";
import { areSame } from "./work.js";

// Pictures are laid out in points, so their letters grow with the page's.
const POINTS_PER_REM = 11.5;
// A move that has waited this long has outdated the verdict.
const LATE_MS = 300;
const REDRAW = Symbol();

export class LessonPage {
  #outline;
  #link;
  #mostBytes;
  #desk;
  #clearings = clearings;
  #closing = new AbortController();
  #resizing = new ResizeObserver(() => this.#redraw());
  /** @type {Step[]} */
  #waiting = [];
  #isAsking = false;
  /** What Python last made of this tab's work. @type {Frame | null} */
  #frame = null;
  /** @type {Frame} */
  #shown;
  #isLate = false;
  #lateness = 0;

  #panels;
  #widgets;
  #rest = make("div", { className: "rest" });
  #numbers = make("dl");
  #remark = make("p", { className: "remark" });
  #verdict = make("p", { className: "verdict" });
  #spoken = make("p", { className: "unseen", role: "status" });
  #notice = new Notice();
  #undo = button("Undo", () => this.#travel("undo"));
  #redo = button("Redo", () => this.#travel("redo"));
  #save = button("Save", () =>
    this.#link.isStalled ? this.#download() : this.#act({ move: () => this.#download() }),
  );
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
    this.#desk = new Desk(outline, (step) => this.#act(step));
    this.#panels = outline.panels.map(panel);
    this.#widgets = outline.controls.map((control) => this.#widget(control));
    this.element = make(
      "div",
      { className: "lesson" },
      make(
        "div",
        { className: "heading" },
        make("h1", { innerHTML: outline.title, tabIndex: -1 }),
        this.#desk.banner,
      ),
      make("p", { className: "explanation", innerHTML: outline.explanation }),
      this.#challenge(),
      this.#pictures(),
      make("section", { className: "numbers", ariaLabel: "Numbers" }, this.#numbers, this.#remark),
      this.#controls(),
      this.#files(),
      this.#spoken,
      this.#notice.element,
    );
    this.element.dataset.name = outline.name;
    const first = matchMedia("(width < 40rem)").matches ? outline.narrow : outline.wide;
    const { work } = this.#desk;
    this.#shown = areSame(work.values, first.work.controls) ? first : (work.frame ?? first);
    this.#show(this.#shown);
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
    return new Points(control, act, this.#panels[control.panel].picture, this.#closing.signal);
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
    return dock(controls, this.#closing.signal);
  }

  #files() {
    const chooser = make("input", { type: "file", accept: ".json", hidden: true });
    chooser.onchange = async () => {
      for (const file of chooser.files ?? []) await this.#open(file);
      chooser.value = "";
    };
    const reset = button("Reset", () => this.#act({ move: () => ({ kind: "reset" }) }));
    const open = button("Open", () => chooser.click());
    return make(
      "section",
      { className: "files", ariaLabel: "Your work" },
      this.#fieldset("", "Changes", this.#undo, this.#redo, reset, open, chooser),
      make("div", {}, make("label", {}, "Your name", this.#desk.student), this.#save),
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
    this.#awaitAnswer(step);
    if (this.#isAsking) return;
    this.#isAsking = true;
    this.element.ariaBusy = "true";
    try {
      for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) {
        await this.#take(next);
        this.#stopWaiting();
        for (const waiting of this.#waiting) this.#awaitAnswer(waiting);
      }
    } finally {
      this.#isAsking = false;
      this.element.ariaBusy = "false";
    }
  }

  /** @param {Step} step */
  #awaitAnswer(step) {
    if (step.gesture === REDRAW) return;
    this.#lateness ||= setTimeout(() => {
      this.#isLate = true;
      this.#showVerdict();
    }, LATE_MS);
  }

  #stopWaiting() {
    clearTimeout(this.#lateness);
    this.#lateness = 0;
    this.#isLate &&= this.#waiting.length > 0;
    this.#showVerdict();
  }

  /** @param {Step} step */
  async #take(step) {
    if (this.#isCleared) return;
    const move = step.move();
    if (move === "nothing") return;
    const answer = await this.#link.ask({
      lesson: this.#outline.name,
      values: this.#desk.work.values,
      move: move === "redraw" ? null : move,
      sizes: this.#sizes(),
    });
    if (this.#isCleared) return;
    if (!answer) return this.#show(this.#shown);
    if ("failure" in answer) {
      const lastGood = this.#frame?.work.controls ?? this.#outline.start;
      if (this.#desk.work.change(lastGood)) this.#redraw();
      this.#show(this.#shown);
      this.#notice.say(`The lesson failed, so that move was not made. ${answer.failure}`);
      return;
    }
    this.#frame = answer;
    if (answer.opened) this.#desk.open(answer.opened);
    this.#desk.work.record(answer, step.gesture);
    step.done?.(answer);
    this.#show(answer);
    this.#enable();
    if (answer.opened) scrollTo(0, 0);
    if (answer.notice || step.gesture !== REDRAW) this.#notice.say(answer.notice ?? "");
  }

  /** Moves outlast their page, but must not bring back work that has since been cleared. */
  get #isCleared() {
    return this.#clearings !== clearings;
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
    this.#shown = frame;
    this.#panels.forEach(({ figure, drawing, caption }, index) => {
      figure.hidden = frame.hidden.panels[index];
      fill(drawing, frame.pictures[index].svg);
      fill(caption, frame.pictures[index].caption);
    });
    this.#widgets.forEach((widget, index) => {
      widget.element.hidden = frame.hidden.controls[index];
      widget.show(frame.controls[index], !this.#waiting.length);
    });
    fill(this.#rest, frame.rest);
    fill(this.#numbers, frame.numbers);
    fill(this.#remark, frame.remark);
    this.#desk.show();
    this.#showVerdict();
  }

  /** A verdict stands only beside the values that it is about. */
  #showVerdict() {
    const { controls, solved } = this.#shown.work;
    const isOutdated = this.#isLate || !areSame(this.#desk.work.values, controls);
    const withheld = isOutdated ? "checking…" : this.#desk.isInDoubt ? "unchecked" : "";
    say(this.#verdict, withheld || (solved ? "✓ Solved" : "not yet"));
    say(
      this.#spoken,
      `${this.#shown.spoken}; ${withheld || (solved ? "solved" : "not yet solved")}`,
    );
    this.element.classList.toggle("solved", solved && !withheld);
    this.element.classList.toggle("outdated", isOutdated);
  }

  #enable() {
    const isLive = !this.#link.trouble && this.#frame !== null;
    this.element.classList.toggle("live", isLive);
    for (const fieldset of this.#needingPython) fieldset.disabled = !isLive;
    this.#save.disabled = this.#frame === null;
    // A disabled button would drop the keyboard's focus as the last step is undone.
    this.#undo.ariaDisabled = String(!this.#desk.work.past.length);
    this.#redo.ariaDisabled = String(!this.#desk.work.future.length);
  }

  /** @param {"undo" | "redo"} direction */
  #travel(direction) {
    this.#act({
      move: () => {
        this.#desk.work[direction]();
        return "redraw";
      },
    });
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    if (event.key === "Escape") this.#notice.say("");
    // The browser's own undo is for text that has not been entered yet.
    const isTyping = document.activeElement?.matches(".typing, .files input");
    const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : "";
    if (isTyping || (key !== "z" && key !== "y")) return;
    event.preventDefault();
    if (this.#link.trouble) return;
    this.#travel(event.shiftKey || key === "y" ? "redo" : "undo");
  }

  /** @returns {"nothing"} */
  #download() {
    const student = this.#desk.student.value.trim();
    const content = JSON.stringify({ ...this.#frame?.work, student });
    const words = [this.#outline.name, ...(student.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])];
    const download = `${words.join("-")}.json`;
    const href = URL.createObjectURL(new Blob([`${content}\n`], { type: "application/json" }));
    make("a", { href, download }).click();
    const next = this.#link.isStalled ? "It lacks the unchecked moves." : "Hand in that file.";
    this.#notice.say(`Saved ${download} with your downloads. ${next}`);
    return "nothing";
  }

  /** @param {File} file */
  async #open(file) {
    if (file.size > this.#mostBytes) {
      this.#notice.say(`${file.name} is too large to be a saved lesson.`);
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
