// Write the site into dist/, from this checkout's Python source.
// pack.py zips the Python, inside Pyodide, and esbuild bundles the scripts in page/.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { buildSync } from "esbuild";
import { loadPyodide } from "pyodide";
import { read, requestOf } from "./page/link.js";
import { connect } from "./page/runtime.js";

/** @param {string} path */
const text = (path) => readFileSync(path, "utf8");

// Pyodide itself

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const name of ["pyodide.asm.wasm", "pyodide.asm.mjs"])
  copyFileSync(`node_modules/pyodide/${name}`, `dist/${name}`);
const { info } = JSON.parse(text("node_modules/pyodide/pyodide-lock.json"));
// We host none of Pyodide's packages.
writeFileSync("dist/pyodide-lock.json", JSON.stringify({ info, packages: {} }));

// The wheels are fetched once for each version of the requirements.
const { abi_version: abi, python } = info;
const digest = createHash("sha256")
  .update(abi + text("requirements.txt"))
  .digest("hex");
const wheels = `node_modules/.cache/wheels-${digest.slice(0, 8)}`;
if (!statSync(`${wheels}/done`, { throwIfNoEntry: false })) {
  const platform = `--platform pyemscripten_${abi}_wasm32 --python-version ${python}`;
  const options = `--quiet --no-deps --only-binary :all: ${platform}`;
  const command = `-m pip download ${options} -r requirements.txt -d ${wheels}`;
  execFileSync(process.env.PYTHON ?? "python3", command.split(" "), { stdio: "inherit" });
  writeFileSync(`${wheels}/done`, "");
}

// Our Python. The opening example is worked out now, so that the page can show it while Python loads.

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/checkout", resolve(".."));
pyodide.mountNodeFS("/wheels", resolve(wheels));
pyodide.mountNodeFS("/dist", resolve("dist"));
const packer = pyodide.runPython(
  "import runpy, types; types.SimpleNamespace(**runpy.run_path('/checkout/web/pack.py'))",
);
packer.install();
const { examples, functions, palette } = JSON.parse(packer.contents());
const request = requestOf(read(examples[0].formula));
const answer = await connect(pyodide);
const reply = answer(request);
if (!reply.page) throw new Error(`The opening example failed: ${reply.error}`);
packer.pack();

// The scripts and pages

/** @param {string[]} names */
const sizeOf = (names) => names.reduce((sum, name) => sum + statSync(`dist/${name}`).size, 0);

const bytes = sizeOf(["pyodide.asm.wasm", "python_stdlib.zip", "packages.zip"]); // for the progress bar
const bundling = {
  bundle: true,
  minify: true,
  // Pyodide imports the first two only under Node. The playground is a bundle of its own, fetched later.
  external: ["node:*", "ws", "./playground.js"],
  define: { DOWNLOAD_BYTES: String(bytes) },
};
buildSync({
  ...bundling,
  format: "esm",
  entryPoints: ["page/main.js", "page/worker.js", "page/style.css"],
  outdir: "dist",
  banner: { css: palette },
});
// The playground's page is the notebook's. It is imported only now, so that packages.zip does not hold its
// bytecode.
const { script, style } = pyodide.pyimport("nn.widget.page_source");
writeFileSync("dist/page.js", `${script()}\nexport const style = ${JSON.stringify(style())};`);
buildSync({
  ...bundling,
  format: "esm",
  entryPoints: ["page/playground.js"],
  outdir: "dist",
  alias: { "playground-page": "./dist/page.js" },
});
rmSync("dist/page.js");

/**
 * Write a page with each $name in it filled in. Quotes around one keep its template valid JSON, and are
 * dropped.
 * @type {(name: string, parts: Record<string, string>) => void}
 */
function fillIn(name, parts) {
  const page = text(`page/${name}`).replace(/"?\$(\w+)"?/g, (_, part) => parts[part]);
  writeFileSync(`dist/${name}`, page);
}

const [frameScript] = buildSync({ ...bundling, entryPoints: ["page/frame.js"], write: false }).outputFiles;
fillIn("frame.html", { script: frameScript.text });
const built = JSON.stringify({ examples, opening: [request, reply] });
// A < could end its script element.
fillIn("index.html", { functions, built: built.replaceAll("<", "\\u003c") });

const megabytes = (sizeOf(readdirSync("dist")) / 1e6).toFixed(1);
console.log(`The site is in ${resolve("dist")} (${megabytes} MB). To see it, run: npm run serve`);
