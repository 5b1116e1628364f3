// What the user has typed, kept in the browser's storage, where Back, a link, a reload or a closed tab cannot
// lose it. Edits go to one entry until another state is loaded or most of the text is replaced. That entry
// then stays as it is, and the next edit starts another. The menu "Your work" lists them.

/** @import { State, Way } from "./types" */
/** @typedef {{ time: number, state: State }} Entry */

const PREFIX = `buthow ${new URL(".", location.href).pathname} `;
const QUIZ_PREFIX = "buthow-quiz-"; // Under this, quizzes.js keeps answers.

/**
 * The entries that the browser would not store, because its storage is full or turned off.
 * @type {Map<string, Entry>}
 */
const unstored = new Map();
/** The entry that edits now go to. @type {{ key: string, text: string } | undefined} */
let open;

/**
 * Say whether one edit took away most of a text, as typing or pasting over all of it does.
 * @type {(before: string, after: string) => boolean}
 */
export function replaces(before, after) {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start += 1;
  let end = 0;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end += 1;
  const removed = before.length - start - end;
  return removed > 1 && removed > before.length / 2;
}

/** Leave the last entry as it is. The next edit starts another. */
export function closeEntry() {
  open = undefined;
}

/** Keep an edited state, and say whether it will outlast this page. @param {State} state */
export function keep(state) {
  if (open && replaces(open.text, state.text)) closeEntry();
  if (!state.text.trim()) return true;
  const entry = { time: Date.now(), state };
  open = { key: open?.key ?? `${PREFIX}${entry.time} ${Math.random()}`, text: state.text };
  try {
    localStorage.setItem(open.key, JSON.stringify(entry));
    unstored.delete(open.key);
    return true;
  } catch {
    unstored.set(open.key, entry);
    return false;
  }
}

/** @param {string} prefix */
function storedKeys(prefix) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  } catch {
    return []; // Storage is turned off.
  }
}

/** Return the newest entry for each text that was typed in this way, newest first. @param {Way} way */
export function kept(way) {
  /** @type {Entry[]} */
  const stored = storedKeys(PREFIX).map((key) => JSON.parse(localStorage[key]));
  const entries = [...stored, ...unstored.values()]
    .filter(({ state }) => state.way === way)
    .sort((a, b) => b.time - a.time);
  return entries.filter((entry) => entry === entries.find(({ state }) => state.text === entry.state.text));
}

export function forgetAll() {
  for (const key of [...storedKeys(PREFIX), ...storedKeys(QUIZ_PREFIX)]) localStorage.removeItem(key);
  unstored.clear();
  closeEntry();
}

/**
 * Return an entry's line in the menu: when it was typed, and how it ends, since most programs begin alike.
 * @param {Entry} entry
 */
export function titleOf({ time, state }) {
  const when = new Date(time).toLocaleString([], {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  const text = state.text.trim().replace(/\s*\n\s*/g, "; ");
  return `${when} · ${text.length > 40 ? `…${text.slice(-40)}` : text}`;
}
