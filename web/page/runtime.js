// Starting our Python in a Pyodide. The worker does this, and so does the build, to draw the opening example.

import { instance } from "@viz-js/viz";

/** @import { CPython } from "./types" */

/**
 * Freeing a node frees its inputs, and so on down. Python turns that recursion into a loop when it sees its stack
 * run low, but it cannot see the browser's, so a graph 1,000 deep would crash it. Here we count the depth for it,
 * in the one function that frees an instance of any class written in Python.
 * @param {import("pyodide").PyodideInterface} pyodide
 */
function freeInALoop(pyodide) {
  const c = /** @type {typeof pyodide & { _module: CPython }} */ (pyodide)._module, TP_DEALLOC = 52;
  const slot = c._PyType_GetSlot(pyodide.runPython("id(type('Instance', (), {}))"), TP_DEALLOC), free = c.wasmTable.get(slot);
  /** @type {number[]} */
  const later = [];
  let depth = 0;
  /** @param {number} address */
  function counted(address) {
    if (depth > 50 && c._PyObject_IS_GC(address)) {
      c._PyObject_GC_UnTrack(address);
      later.push(address);
      return;
    }
    depth += 1;
    free(address);
    while (depth === 1 && later.length) free(later.pop());
    depth -= 1;
  }
  c.wasmTable.set(slot, c.wasmTable.get(c.addFunction(counted, "vi")));
}

/**
 * Return the function that answers requests. The packages must already be in /packages.
 * @param {import("pyodide").PyodideInterface} pyodide
 * @param {(name: string) => ArrayBuffer} [download]
 * @returns {Promise<(request: import("./types").Request) => import("./types").Reply>}
 */
export async function connect(pyodide, download) {
  const viz = await instance();
  freeInALoop(pyodide);
  pyodide.runPython("import sys; sys.path.insert(0, '/packages')");
  const host = pyodide.pyimport("glue.host").Host((/** @type {string} */ dot) => viz.renderString(dot, { format: "svg" }), download);
  pyodide.pyimport("glue.formula"); // now, while the progress bar shows
  // A request goes in as data. Nothing that a user typed is ever written into source.
  return (request) => JSON.parse(host.answer(JSON.stringify(request)));
}
