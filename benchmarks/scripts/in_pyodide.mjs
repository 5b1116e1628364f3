// Run a script of this checkout in the site's Pyodide: node in_pyodide.mjs CHECKOUT SCRIPT

import { pathToFileURL } from "node:url";

const [checkout, script] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${checkout}/web/node_modules/pyodide/pyodide.mjs`).href);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/checkout", checkout);
pyodide.globals.set("script", script);
pyodide.runPython(`
import runpy, shutil, sys
sys.dont_write_bytecode = True
shutil.unpack_archive("/checkout/web/dist/numpy.tar.xz", "/packages")
sys.path += ["/checkout", "/packages"]
runpy.run_path(f"/checkout/{script}")
`);
