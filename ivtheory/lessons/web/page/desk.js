// Whose work is on the page. An opened file lies over the viewer's own, and leaves it as it was.

import { button, make, say } from "./dom.js";
import { recall, remember, THIS_TAB } from "./memory.js";
import { areSame, Work } from "./work.js";

export class Desk {
  /** The box for the name that Save writes. */
  student = make("input", { type: "text", autocomplete: "name", maxLength: 100 });
  #outline;
  #own;
  #inFile;
  /** @type {Opened | null} */
  #opened;
  #about = make("p");

  /**
   * @param {Outline} outline
   * @param {Act} act
   */
  constructor(outline, act) {
    this.#outline = outline;
    this.#own = new Work(outline, "work");
    this.#inFile = new Work(outline, "file");
    this.#opened = recall(`opened ${outline.key}`);
    if (outline.opened && recall(`run ${outline.key}`) !== outline.opened.run) {
      remember(`run ${outline.key}`, outline.opened.run, THIS_TAB);
      this.open(outline.opened);
    }
    /** @param {boolean} adopts */
    const leave = (adopts) => () =>
      act({
        move: () => {
          this.#leave(adopts);
          return "redraw";
        },
      });
    this.banner = make(
      "section",
      { className: "opened", ariaLabel: "Opened file" },
      this.#about,
      button("Make it my work", leave(true)),
      button("Back to my work", leave(false)),
    );
    this.student.oninput = () => {
      if (this.#opened) this.#lay({ ...this.#opened, signed: this.student.value });
      else remember("student", this.student.value);
    };
    this.#showName();
  }

  get work() {
    return this.#opened ? this.#inFile : this.#own;
  }

  /** Whether this is a file, still as it was opened, that this lesson cannot fairly judge. */
  get isInDoubt() {
    return Boolean(this.#opened?.doubt) && !this.#isChanged;
  }

  /** @param {Opened} opened */
  open(opened) {
    const isAgain = this.#opened?.file === opened.file && this.#opened.student === opened.student;
    if (isAgain) this.#inFile.change(opened.values);
    else this.#inFile.restart(opened.values);
    this.#lay(opened);
    this.#showName();
  }

  show() {
    this.banner.hidden = !this.#opened;
    if (!this.#opened) return;
    const { file, student, doubt } = this.#opened;
    const whose = student ? `${file}, by ${student}` : `${file}, which has no name in it`;
    const changed = this.#isChanged ? ", with your changes" : "";
    say(this.#about, `This is ${whose}${changed}.${doubt && ` The file ${doubt}.`}`);
  }

  get #isChanged() {
    return !areSame(this.#opened?.values ?? {}, this.#inFile.values);
  }

  /** @param {boolean} adopts */
  #leave(adopts) {
    if (adopts) this.#own.change(this.#inFile.values);
    if (adopts && !recall("student")) remember("student", this.student.value);
    this.#lay(null);
    this.#showName();
  }

  /** @param {Opened | null} opened */
  #lay(opened) {
    this.#opened = opened;
    remember(`opened ${this.#outline.key}`, opened, THIS_TAB);
  }

  #showName() {
    this.student.value = this.#opened?.signed ?? this.#opened?.student ?? recall("student") ?? "";
  }
}
