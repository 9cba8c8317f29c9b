// What the page and Python say to each other. `Markup` is HTML in which Python escaped all text.

type Markup = string;
type Pair = [number, number];
type Values = Record<string, unknown>;

/** In the index, from _page.py. A served course has an `edition`, and an exported one `python`. */
interface Course {
  lessons: Outline[];
  mostBytes: number;
  first?: string | null;
  edition?: string;
  python?: PythonFiles;
}

interface PythonFiles {
  runtime: string;
  library: string;
  packages: string[];
  /** The bytes in each file, by its path. */
  sizes: Record<string, number>;
}

interface Outline {
  name: string;
  /** Work is kept under this key, and a verdict under the next. */
  key: string;
  challengeKey: string;
  start: Values;
  /** The file that the server was started with. Each start is another `run`. */
  opened?: Opened & { run: string };
  plainTitle: string;
  title: Markup;
  summary: string;
  explanation: Markup;
  challenge: Markup;
  hint: Markup;
  grid: Pair;
  panels: { area: string; small: boolean; tall: boolean }[];
  controls: ControlOutline[];
  wide: Frame;
  narrow: Frame;
}

/** `doubt` is why the lesson cannot judge the file, or "". `signed` is a name typed since. */
interface Opened {
  file: string;
  student: string;
  values: Values;
  doubt: string;
  signed?: string;
}

type ControlOutline = { label: string } & (
  | { kind: "slider"; steps: number; range: string }
  | { kind: "choice"; options: string[] }
  | { kind: "text" }
  | { kind: "points"; panel: number }
);

/** `at` is a place on a picture, as shares of its width and height from the top left. */
type Move =
  | { kind: "reset" }
  | { kind: "open"; name: string; content: number[] }
  | { kind: "type"; control: string; text: string }
  | { kind: "slide"; control: string; step: number }
  | (PointMove & { control: string; point: number });

type PointMove =
  | { kind: "add"; at?: Pair }
  | { kind: "drag"; at: Pair }
  | { kind: "nudge"; by: Pair }
  | { kind: "place"; axis: number; text: string }
  | { kind: "remove" };

/** To _session.py. `sizes` are the pictures', in points. */
interface Question {
  lesson: string;
  values: Values;
  move: Move | null;
  sizes: Pair[];
}

type Answer = Frame | { failure: string };

interface Frame {
  /** The file that Save downloads. */
  work: { controls: Values; solved: boolean };
  controls: (Shown | Point[])[];
  pictures: { svg: Markup; caption: Markup }[];
  rest: Markup;
  numbers: Markup;
  remark: Markup;
  spoken: string;
  /** For each panel and each control, whether it is left out. */
  hidden: { panels: boolean[]; controls: boolean[] };
  notice?: string;
  opened?: Opened;
  held?: number;
}

interface Shown {
  text: string;
  step: number;
}

interface Point {
  exact: [string, string];
  at: Pair;
}

/** A move that waits its turn, and is worked out when that comes. */
interface Step {
  move: () => Move | "redraw" | "nothing";
  /** The steps of one gesture undo together. */
  gesture?: symbol;
  /** Whether it takes the place of a like step of its gesture that still waits. */
  supersedes?: boolean;
  done?: (frame: Frame) => void;
}

type Act = (step: Step) => void;

/** `isLast` is false while further moves wait, which a control must not undo on the screen. */
interface Widget {
  element: HTMLElement;
  show: (state: Shown | Point[], isLast: boolean) => void;
}
