// Starting our Python in a Pyodide. The worker does this, and so does the build, to draw the opening example.

import { instance } from "@viz-js/viz";

/** @import { CPython } from "./types" */

const TP_DEALLOC = 52; // Python's number for the slot of a type that holds its freeing function
const MAX_FREEING_DEPTH = 50;

/**
 * Freeing a node frees its inputs, and so on down. Python turns that recursion into a loop when it sees its
 * stack run low, but it cannot see the browser's, so a graph 1,000 deep would crash it. Here we count the
 * depth for it.
 * @param {import("pyodide").PyodideInterface} pyodide
 * @returns {(type: string) => void} a function that starts counting for a type, which is given as Python
 * source
 */
function freeingInALoop(pyodide) {
  const c = /** @type {typeof pyodide & { _module: CPython }} */ (pyodide)._module;
  /** @type {(() => void)[]} */
  const later = [];
  let depth = 0;
  /**
   * Return the freeing function of an object's type, which is the object's second word.
   * @param {number} address
   */
  const slotOf = (address) => c._PyType_GetSlot(c.HEAPU32[(address >>> 2) + 1], TP_DEALLOC);

  return (type) => {
    const slot = c._PyType_GetSlot(pyodide.runPython(`id(${type})`), TP_DEALLOC);
    const free = c.wasmTable.get(slot);
    /** @param {number} address */
    function counted(address) {
      // An instance of a subclass comes here half freed, and must be finished at once.
      if (depth > MAX_FREEING_DEPTH && slotOf(address) === slot && c._PyObject_IS_GC(address)) {
        c._PyObject_GC_UnTrack(address);
        later.push(free.bind(null, address));
        return;
      }
      depth += 1;
      free(address);
      // The outermost call frees what the deep ones put off.
      while (depth === 1 && later.length) later.pop()?.();
      depth -= 1;
    }
    c.wasmTable.set(slot, c.wasmTable.get(c.addFunction(counted, "vi")));
  };
}

/**
 * Return the function that answers requests. The packages must already be in /packages.
 * @param {import("pyodide").PyodideInterface} pyodide
 * @param {(name: string) => ArrayBuffer} [download]
 * @returns {Promise<(request: import("./types").Request) => import("./types").Reply>}
 */
export async function connect(pyodide, download) {
  const viz = await instance();
  const countDepthOf = freeingInALoop(pyodide);
  // One function frees the instances of every class written in Python.
  countDepthOf("type('Instance', (), {})");
  // A user's own nodes may hold each other through containers, or through closures, which hold tuples.
  // Counting slows Python down, so for these types it starts only when the first program is run.
  let containers = ["dict", "list", "tuple", "set", "__import__('collections').deque"];
  pyodide.runPython("import sys; sys.path.insert(0, '/packages')");
  const layOut = (/** @type {string} */ dot) => viz.renderString(dot, { format: "svg" });
  const host = pyodide.pyimport("glue.host").Host(layOut, download);
  pyodide.pyimport("glue.formula"); // now, while the progress bar shows
  return (request) => {
    if (request.way === "python" || request.way === "engine") {
      for (const type of containers) countDepthOf(type);
      containers = [];
    }
    // A request goes in as data. Nothing that a user typed is ever written into source.
    return JSON.parse(host.answer(JSON.stringify(request)));
  };
}
