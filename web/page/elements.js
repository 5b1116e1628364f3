// Finding and making elements, for all of the site's scripts.

/** It is typed as an input, which has every property that we use of any element. @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/**
 * Strings go in as text, whatever they hold.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties).append(...children);
  return made;
}

/**
 * Set a field's text, unless it has that already, which would move the caret.
 * @type {(field: HTMLInputElement, text: string) => void}
 */
export function fill(field, text) {
  if (field.value !== text) field.value = text;
}
