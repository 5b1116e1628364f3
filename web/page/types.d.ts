// The shapes that the site's scripts pass to each other, and to glue/, whose messages.py has them too.

/** A way in: one of the site's tabs. */
export type Way = "formula" | "python" | "engine" | "playground";

/** Everything that a link holds. Numbers are kept as they were typed. */
export interface State {
  way: Way;
  text: string;
  numbers: [string, string][];
  fixed: string[];
  wrt: string;
  rate: string;
  quiz: boolean;
  /** The stepper's place: backward steps taken, below 0 in the forward pass, and Infinity at the end. */
  position: number;
}

export type Request = Omit<State, "position">;

export interface Variable {
  name: string;
  typed: string;
  number: number | null;
  rounded?: string;
  grad?: string;
}

/** What glue/ sends back. */
export interface Reply {
  error?: string;
  note?: string;
  page?: string;
  // For a formula
  mark?: [before: string, wrong: string, after: string];
  root?: string;
  value?: string;
  variables?: Variable[];
  wrt?: string;
  chain?: (string | [name: string, number: string][])[];
  descent?: [string, string][];
  stuck?: string;
  /** The value in full, and how far a step should lower it. They are text, because JSON has no NaN. */
  loss?: string;
  expectedFall?: string;
  /** A sentence for each number that was given to something that is not a variable. */
  unused?: string[];
  // For code
  /** The lines that failed, or that hold an engine's mistakes. */
  faulty?: number[];
  /** The line that made each node. */
  lines?: number[];
  /** The page adds this. */
  printed?: string;
}

/** What glue/playground.py sends back, besides what only the playground's own page reads. */
export interface PlaygroundReply extends Reply {
  link?: string;
  refused?: string[];
  scene?: object;
  buffers?: string[];
}

/** What the Playground tab needs of the rest of the site. */
export interface PlaygroundHost {
  linked(link: string): void;
  runCode(code: string): void;
}

/** Tells the playground that a tab was opened: its own, with a link and any lesson's advice, or another. */
export type Visit = (link: string | undefined, advice?: string) => void;

export type Example = { title: string; advice?: string } & Partial<Record<Way, string>>;

/** The part of Python's C API that runtime.js uses. */
export interface CPython {
  HEAPU32: Uint32Array;
  wasmTable: WebAssembly.Table;
  addFunction(body: (address: number) => void, signature: string): number;
  _PyType_GetSlot(type: number, slot: number): number;
  _PyObject_IS_GC(address: number): number;
  _PyObject_GC_UnTrack(address: number): void;
}

declare global {
  /** The build fills these in. */
  const DOWNLOAD_BYTES: number;
  interface Window {
    stepperHost: {
      position: number;
      progress?: string;
      view: unknown;
      moved(position: number, node?: number): void;
      keep(progress: string): void;
      leave?(): unknown;
    };
  }
}
