// Run a script of this checkout in the site's Pyodide: node in_pyodide.mjs CHECKOUT SCRIPT

import { pathToFileURL } from "node:url";

const [checkout, script] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${checkout}/web/node_modules/pyodide/pyodide.mjs`).href);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/checkout", checkout);
pyodide.globals.set("script", script);
// Node would print an uncaught error with all of Pyodide's source, which is one line.
process.on("uncaughtException", ({ message }) => {
  console.error(message);
  process.exit(1);
});
pyodide.runPython(`
import runpy, shutil, sys
sys.dont_write_bytecode = True
shutil.unpack_archive("/checkout/web/dist/numpy.tar.xz", "/packages")
shutil.unpack_archive("/checkout/web/dist/packages.zip", "/packages")
sys.path += ["/checkout", "/packages"]
runpy.run_path(f"/checkout/{script}")
`);
