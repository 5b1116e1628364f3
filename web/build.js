// Write the site into dist/, from this checkout's Python source.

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

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const name of ["pyodide.asm.wasm", "pyodide.asm.mjs"]) copyFileSync(`node_modules/pyodide/${name}`, `dist/${name}`);
const { info } = JSON.parse(text("node_modules/pyodide/pyodide-lock.json"));
writeFileSync("dist/pyodide-lock.json", JSON.stringify({ info, packages: {} })); // We host none of Pyodide's packages.

// The wheels are fetched once for each version of the requirements.
const { abi_version: abi, python } = info;
const wheels = `node_modules/.cache/wheels-${createHash("sha256").update(abi + text("requirements.txt")).digest("hex").slice(0, 8)}`;
if (!statSync(`${wheels}/done`, { throwIfNoEntry: false })) {
  const options = `--quiet --no-deps --only-binary :all: --platform pyemscripten_${abi}_wasm32 --python-version ${python}`;
  execFileSync(process.env.PYTHON ?? "python3", `-m pip download ${options} -r requirements.txt -d ${wheels}`.split(" "), { stdio: "inherit" });
  writeFileSync(`${wheels}/done`, "");
}

const pyodide = await loadPyodide();
for (const [inside, outside] of Object.entries({ checkout: "..", wheels, dist: "dist" })) pyodide.mountNodeFS(`/${inside}`, resolve(outside));
const packer = pyodide.runPython("import runpy, types; types.SimpleNamespace(**runpy.run_path('/checkout/web/pack.py'))");
packer.install();
const { examples, functions, palette } = JSON.parse(packer.contents());
const request = requestOf(read(examples[0].formula));
const reply = (await connect(pyodide))(request);
if (!reply.page) throw new Error(`The opening example failed: ${reply.error}`);
packer.pack();

const bytes = ["pyodide.asm.wasm", "python_stdlib.zip", "packages.zip"].reduce((sum, name) => sum + statSync(`dist/${name}`).size, 0);
const bundling = { bundle: true, minify: true, external: ["node:*", "ws", "./playground.js"], define: { DOWNLOAD_BYTES: String(bytes) } };
buildSync({ ...bundling, format: "esm", entryPoints: ["page/main.js", "page/worker.js", "page/style.css"], outdir: "dist", banner: { css: palette } });
// The playground's page is the notebook's. It is imported only now, so that packages.zip does not hold its bytecode.
const { script, style } = pyodide.pyimport("nn.widget.page_source");
writeFileSync("dist/page.js", `${script()}\nexport const style = ${JSON.stringify(style())};`);
buildSync({ ...bundling, format: "esm", entryPoints: ["page/playground.js"], outdir: "dist", alias: { "playground-page": "./dist/page.js" } });
rmSync("dist/page.js");

/** @type {(name: string, parts: Record<string, string>) => void} */
const fillIn = (name, parts) => writeFileSync(`dist/${name}`, text(`page/${name}`).replace(/"?\$(\w+)"?/g, (_, part) => parts[part]));
fillIn("frame.html", { script: buildSync({ ...bundling, entryPoints: ["page/frame.js"], write: false }).outputFiles[0].text });
fillIn("index.html", { functions, built: JSON.stringify({ examples, opening: [request, reply] }).replaceAll("<", "\\u003c") });

const total = readdirSync("dist").reduce((sum, name) => sum + statSync(`dist/${name}`).size, 0);
console.log(`The site is in ${resolve("dist")} (${(total / 1e6).toFixed(1)} MB). To see it, run: npm run serve`);
