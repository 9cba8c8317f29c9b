// The course: its contents, and the lesson that the address names after "#/".

import { button, find, make, say } from "./dom.js";
import { LessonPage } from "./lesson.js";
import { Link } from "./link.js";
import { forgetAll } from "./memory.js";
import { progressIn } from "./work.js";

const TITLE = document.title;
const STALLED = "Python is not answering. Your latest moves are not checked yet.";
/** @type {Course} */
const course = JSON.parse(find("#course").textContent);
const link = new Link(course);
/** @type {LessonPage | null} */
let page = null;

/**
 * @param {Outline | undefined} outline
 * @param {Partial<HTMLAnchorElement>} properties
 */
function linkTo(outline, properties) {
  return make("a", { href: `#/${outline?.name ?? ""}`, ...properties });
}

function contents() {
  const states = course.lessons.map(progressIn);
  const solved = states.filter((state) => state === "solved").length;
  const rows = course.lessons.map((outline, index) =>
    make(
      "li",
      { className: states[index] === "solved" ? "solved" : "" },
      linkTo(outline, { innerHTML: outline.title }),
      make("span", { className: "verdict" }, states[index]),
      make("p", {}, outline.summary),
    ),
  );
  const bar = make("progress", { max: rows.length, value: solved });
  return make(
    "div",
    { className: "contents" },
    make("h1", { tabIndex: -1 }, TITLE),
    make(
      "p",
      {},
      "Each lesson sets a challenge, and checks it exactly. This browser keeps your work.",
    ),
    make("label", {}, `${solved} of ${rows.length} solved`, bar),
    make("ol", {}, ...rows),
    make("p", {}, button("Clear my work", clear), " Do this before you leave a shared computer."),
  );
}

function clear() {
  const question = "Clear your name and work from every tab of this course? Saved files stay.";
  if (!confirm(question)) return;
  forgetAll();
  route();
}

function route() {
  const wanted = location.hash || `#/${course.first ?? ""}`;
  const index = course.lessons.findIndex(({ name }) => encodeURI(`#/${name}`) === wanted);
  const [previous, outline, next] = [-1, 0, 1].map((step) =>
    index < 0 ? undefined : course.lessons[index + step],
  );
  page?.close();
  page = outline ? new LessonPage(outline, link, course.mostBytes) : null;
  document.title = outline?.plainTitle ?? TITLE;
  find("main").replaceChildren(page?.element ?? contents());
  find("nav").replaceChildren(
    linkTo(undefined, { textContent: "Contents", ariaCurrent: outline ? null : "page" }),
    previous ? linkTo(previous, { textContent: "← Previous", rel: "prev" }) : "",
    next ? linkTo(next, { textContent: "Next →", rel: "next" }) : "",
  );
}

const showTrouble = () => say(find("#connection"), link.trouble || (link.isStalled ? STALLED : ""));
link.addEventListener("change", showTrouble);
link.addEventListener("stall", showTrouble);
addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  find("h1").focus({ preventScroll: true });
});
showTrouble();
route();
