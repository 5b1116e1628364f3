// The thread that Python runs in. It loads Pyodide, answers python.js's requests, and passes on what they
// print.

import { loadPyodide } from "pyodide";
import { connect } from "./runtime.js";

// The characters that are kept from the start of a run's output, and from its end.
const FIRST_PRINTED = 50_000;
const LAST_PRINTED = 5_000;
// A write counts as this many at least, because each one at the start is a message to the page.
const LEAST_WRITE = 50;
const FLOOD_PAUSE = 50; // milliseconds between reports of a flood

const here = new URL(".", import.meta.url).href;
const plainFetch = fetch;
let loaded = 0;
/** The output of this run: its start, how much that counts for, its end, and when the page was last told. */
let output = { first: "", count: 0, last: "", sent: 0 };

// Count the bytes as they arrive, for the progress bar. WebAssembly loads only with its own content type,
// which not every host sends. Our other downloads ignore the type, so every response is given that one.
self.fetch = async (address) => {
  const response = await plainFetch(address);
  if (!response.ok) throw new Error(`${response.url} gave ${response.status}`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      loaded += chunk.length;
      postMessage({ progress: loaded / DOWNLOAD_BYTES });
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), {
    headers: { "Content-Type": "application/wasm" },
  });
};

/** An import cannot wait for a promise, so this blocks. @param {string} name */
function download(name) {
  const request = new XMLHttpRequest();
  request.open("GET", here + name, false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`${name} could not be loaded (${request.status})`);
  return request.response;
}

const decoder = new TextDecoder();

function sendOutput() {
  const { first, last } = output;
  const gap = last.length < LAST_PRINTED ? "" : "\n… Some output is left out here.\n";
  postMessage({ printed: first + gap + last });
  output.sent = performance.now();
}

/**
 * Pass output on as it comes. Of a flood, keep the two ends, and pass them on now and then.
 * @param {Uint8Array} bytes
 */
function write(bytes) {
  const text = decoder.decode(bytes, { stream: true });
  const room = Math.max(0, FIRST_PRINTED - output.count);
  output.first += text.slice(0, room);
  output.count += Math.max(text.length, LEAST_WRITE);
  output.last = (output.last + text.slice(room)).slice(-LAST_PRINTED);
  if (room || performance.now() > output.sent + FLOOD_PAUSE) sendOutput();
  return bytes.length;
}

async function start() {
  const [pyodide, packages] = await Promise.all([
    loadPyodide({ indexURL: here }),
    fetch(`${here}packages.zip`).then((response) => response.arrayBuffer()),
  ]);
  pyodide.unpackArchive(packages, "zip", { extractDir: "/packages" });
  pyodide.setStdout({ write });
  pyodide.setStderr({ write });
  pyodide.setStdin({ stdin: () => null });
  const answer = await connect(pyodide, download);
  self.onmessage = ({ data }) => {
    output = { first: "", count: 0, last: "", sent: 0 };
    try {
      const reply = answer(data);
      if (output.last) sendOutput();
      postMessage({ reply });
    } catch (error) {
      postMessage({ failed: String(error) });
    }
  };
  postMessage({ ready: true });
}

// Pyodide leaves some failures to load in promises that nobody waits for.
self.onunhandledrejection = ({ reason }) => {
  const isStarted = Boolean(self.onmessage);
  if (!isStarted) postMessage({ failed: String(reason) });
};
start();
