// Each quiz's answers so far. The stepper's frame is a sandbox with no storage, so the site keeps them for
// it. They are filed under the quiz's own id, and are no part of the link, which may be handed on.

/** The same, for a browser that refuses storage. @type {Map<string, string>} */
const remembered = new Map();

/** Return the key for the quiz on a stepper's page, or "" if it has none. @param {string} page */
export const keyOf = (page) => page.match(/^<html [^>]*data-quiz="(buthow-quiz-\w+)"/m)?.[1] ?? "";

/** @param {string} key */
export function recallAnswers(key) {
  try {
    return localStorage.getItem(key) ?? remembered.get(key);
  } catch {
    return remembered.get(key);
  }
}

/** @type {(key: string, progress: string) => void} */
export function keepAnswers(key, progress) {
  remembered.set(key, progress);
  try {
    localStorage.setItem(key, progress);
  } catch {
    // The answers then last until a reload.
  }
}
