// The state as a link, such as #formula=x^3*y&x=7&y=11. The first part is the tab (the *way*) and its
// text. The rest are variables, and options, whose names have a hyphen because no variable's can.

/** @import { Request, State, Way } from "./types" */

export const MAX_LINK = 100_000; // characters

/** @type {Way[]} */
export const WAYS = ["formula", "python", "engine", "playground"];

/** @type {(way: Way, text: string) => State} */
export const fresh = (way, text) => ({
  way,
  text,
  numbers: [],
  fixed: [],
  wrt: "",
  rate: "0.1",
  quiz: false,
  position: 0,
});

/** @type {(state: State) => Request} */
export const requestOf = ({ position: _position, ...request }) => request;

/**
 * Escape a text, but leave ^ + / = and the comma, so that a formula can be read in its link.
 * @param {string} text
 */
const encode = (text) =>
  encodeURIComponent(text.toWellFormed()).replace(/%(5E|2B|2F|3D|2C)/g, decodeURIComponent);

/**
 * Return a link's parts as names and values. In a formula + is plus, and not a space.
 * @param {string} link
 */
const partsOf = (link) => [...new URLSearchParams(link.replaceAll("+", "%2B"))];

/** No variable's name has a hyphen. @param {string} name */
const isOption = (name) => name.includes("-");

const OPTIONS = ["keep-fixed", "chain-rule", "learning-rate", "as-quiz", "at-step"];

/** @param {State} state */
export function write({ way, text, numbers, fixed, wrt, rate, quiz, position }) {
  if (way === "playground") return `${way}=${text}`;
  const step = position === Infinity ? "end" : String(position || "");
  const options = {
    "keep-fixed": fixed.filter((name) => numbers.some(([other]) => other === name)).join(","),
    "chain-rule": wrt,
    "learning-rate": rate === "0.1" ? "" : rate,
    "as-quiz": quiz ? "yes" : "",
    "at-step": quiz ? "" : step,
  };
  const parts = [[way, text], ...numbers, ...Object.entries(options).filter(([, value]) => value)];
  return parts.map((part) => part.map(encode).join("=")).join("&");
}

/**
 * Return the state in what follows a link's #. If there is none, throw an Error that says why.
 * @param {string} link
 */
export function read(link) {
  if (link.length > MAX_LINK) {
    const [most, length] = [MAX_LINK, link.length].map((count) => count.toLocaleString("en"));
    throw new Error(`A link has at most ${most} characters, but this one has ${length}.`);
  }
  const [head = [], ...rest] = partsOf(link);
  const [first, text = ""] = head;
  const way = WAYS.find((way) => way === first);
  if (!way)
    throw new Error(
      "This link holds no exercise: after its # comes formula=, python=, engine= or playground=.",
    );
  // The rest of a playground's link is read by glue/playground.py.
  if (way === "playground") return fresh(way, link.slice("playground=".length));
  const options = new Map(rest);
  const step = options.get("at-step");
  /** @type {State} */
  const state = { ...fresh(way, text.replace(/\r\n?/g, "\n")), quiz: options.get("as-quiz") === "yes" };
  if (!state.quiz) state.position = step === "end" ? Infinity : Math.trunc(Number(step)) || 0;
  if (way !== "formula") return state;
  return {
    ...state,
    numbers: rest.filter(([name]) => name && !isOption(name)),
    fixed: options.get("keep-fixed")?.split(",") ?? [],
    wrt: options.get("chain-rule") ?? "",
    rate: options.get("learning-rate") ?? state.rate,
  };
}

/** Return why `read` can make no use of an option, or "". @type {(name: string, value: string) => string} */
function faultOf(name, value) {
  if (!OPTIONS.includes(name)) return `the options are ${OPTIONS.join(", ")}.`;
  if (name === "as-quiz" && value !== "yes" && value !== "no") return "write as-quiz=yes or as-quiz=no.";
  if (name === "at-step" && value !== "end" && Number.isNaN(Number(value))) return "give a number, or end.";
  return "";
}

/**
 * Return a sentence for each option that `read` leaves out. The playground's Python checks its own.
 * @param {string} link
 */
export function refusalsOf(link) {
  if (link.startsWith("playground=")) return [];
  const refused = partsOf(link).filter(([name, value]) => isOption(name) && faultOf(name, value));
  return refused.map(([name, value]) => {
    const part = `${name}=${value}`.slice(0, 60);
    return `The link's “${part}” was left out: ${faultOf(name, value)}`;
  });
}
