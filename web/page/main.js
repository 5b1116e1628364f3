// The site's page. It has one `state`, which is kept in the link (link.js) and in the browser's storage
// (kept.js). The state is sent to Python (python.js), and the reply is shown in a panel (formula.js or
// editor.js) and in the pane beside it (viewer.js). The Playground tab looks after itself (playground.js).

import { makeEditor } from "./editor.js";
import { byId, element } from "./elements.js";
import { makeFormulaPanel } from "./formula.js";
import { closeEntry, forgetAll, keep, kept, titleOf } from "./kept.js";
import { fresh, MAX_LINK, read, refusalsOf, requestOf, WAYS, write } from "./link.js";
import { Python } from "./python.js";
import { makeViewer } from "./viewer.js";

/** @import { Example, Reply, Request, State, Way } from "./types" */

// These are in milliseconds.
const SAVE_PACE = 120; // Browsers allow about ten changes of the link a second.
const TYPING_PAUSE = 200;
const PATIENCE = 3000; // A formula is normally done before anyone could reach for Stop.

/** What each tab's pane says until it has a reply. */
const WAITING_NOTES = {
  formula: "The graph appears as soon as Python is ready.",
  python: "Read the code, then press Run to step through it.",
  engine: "Press Run to review the class.",
};

// build.js writes the examples into the page, with the first one's reply.
/** @type {{ examples: Example[], opening: [Request, Reply] }} */
const { examples, opening } = JSON.parse(byId("built").textContent ?? "");

// Code that is run here can fetch this site's files, and nothing else: not even its host's other pages.
const policy = `connect-src ${new URL(".", location.href)}`;
document.head.append(element("meta", { httpEquiv: "Content-Security-Policy", content: policy }));

/** @type {(example: Example, way: Way) => State} */
const stateOf = (example, way) =>
  way === "formula" ? read(example.formula ?? "") : fresh(way, example[way] ?? "");
/** @param {Way} way */
const menuOf = (way) => examples.filter((example) => example[way]);
/** @type {(a: Request, b: Request) => boolean} */
const same = (a, b) => write({ ...a, position: 0 }) === write({ ...b, position: 0 });

/** What each way's tab opens. It is kept with the entry in the browser's history, so it outlasts a reload. */
const drafts = /** @type {Record<Way, State>} */ ({
  ...Object.fromEntries(WAYS.map((way) => [way, kept(way)[0]?.state ?? stateOf(menuOf(way)[0], way)])),
  playground: fresh("playground", "circles"),
  ...history.state?.drafts,
});
let state = drafts.formula;
/**
 * The last request that was answered in each way, and the reply.
 * @type {Partial<Record<Way, [Request, Reply]>>}
 */
const answers = { formula: opening };

// The link

let saving = 0; // the timer that holds back the next save
let unsaved = false; // A save was held back.
let untouched = true; // Nothing has been edited since the state was loaded.
let isFromLink = false; // The state was read from a link, which may have mistakes to point out.

/** Keep the state in the link, now or as soon as the browser allows. */
function save() {
  unsaved = Boolean(saving);
  if (saving) return;
  record("replaceState");
  saving = window.setTimeout(() => {
    saving = 0;
    if (unsaved) save();
  }, SAVE_PACE);
}

/** @param {"pushState" | "replaceState"} how */
function record(how) {
  const link = write(state);
  const fits = link.length <= MAX_LINK;
  history[how]({ drafts, state }, "", `#${fits ? link : state.way}`);
  byId("copy").disabled = !fits;
  byId("too-long").hidden = fits;
}

/** A tab's name alone stands for a state that was too long for a link. @param {string} link */
function stateAt(link) {
  if (!link) return stateOf(examples[0], "formula");
  const way = WAYS.find((way) => way === link);
  return way ? drafts[way] : read(link);
}

/** Add a line to the notice at the top for each of these. @param {string[]} sentences */
function refuse(sentences) {
  const lines = [byId("refusal").textContent, ...sentences];
  byId("refusal").textContent = lines.filter(Boolean).join("\n");
}

function openLink() {
  const link = location.hash.slice(1);
  unsaved = false;
  try {
    // An entry that we recorded in the history holds its whole state. Going back to it changes no draft.
    const recorded = history.state?.state;
    load(recorded ?? stateAt(link));
    if (!recorded) {
      drafts[state.way] = state;
      isFromLink = link.includes("=");
      refuse(refusalsOf(link));
    }
    history.replaceState({ drafts, state }, "");
  } catch (error) {
    load(drafts.formula);
    byId("refusal").textContent = `${/** @type {Error} */ (error).message} It was not opened.`;
  }
}

/** Go to another state, such that Back returns to this one. @param {State} next */
function go(next) {
  record("replaceState");
  load(next);
  drafts[state.way] = state;
  record("pushState");
}

/** @param {Partial<State>} changes */
function change(changes) {
  if (untouched) record("replaceState"); // Back returns to the exercise as it was handed out.
  state = { ...state, ...changes };
  drafts[state.way] = state;
  // It is another quiz now, or another program.
  if (state.quiz || state.way !== "formula") state.position = 0;
  byId("unkept").hidden = keep(state);
  clearTimeout(listing);
  listing = window.setTimeout(listKept, TYPING_PAUSE);
  if (state.way === "formula") python.ask(requestOf(state));
  else showWhetherRun();
  if (untouched) record("pushState");
  else save();
  untouched = false;
  byId("examples").value = "";
}

/** The entries in the menu "Your work". @type {ReturnType<typeof kept>} */
let listed = [];
let listing = 0; // the timer that brings the menu up to date

function listKept() {
  listed = kept(state.way);
  byId("yours").hidden = !listed.length;
  byId("yours").replaceChildren(
    element("option", { value: "", hidden: true }, "Your work"),
    ...listed.map((entry, place) => element("option", { value: place }, titleOf(entry))),
    element("option", { value: "forget" }, "Forget all my work…"),
  );
}

// Formulas, programs and engines

const formula = makeFormulaPanel(() => state, change);
const editor = makeEditor(byId("editor"), { edited: (text) => change({ text }), run });
let scrolling = 0;
const python = new Python({
  changed: showWork,
  printed(text) {
    // A progress bar writes over its line.
    byId("printed").textContent = text.replace(/^.*\r(?=.)/gm, "");
    cancelAnimationFrame(scrolling); // Scrolling lays the text out, so it is done once for each frame.
    scrolling = requestAnimationFrame(showEndOfOutput);
  },
  answered(request, reply) {
    if (request.way !== state.way) return;
    if (state.way === "formula" && isOpening && !same(request, state)) return; // It is for the last exercise.
    answers[request.way] = [request, { ...reply, printed: byId("printed").textContent }];
    show(request, reply);
    if (state.way === "formula") return;
    const hasFailed = reply.error && !reply.page;
    byId(hasFailed ? "error" : "view").scrollIntoView({ block: "nearest" });
  },
});
let isOpening = true; // The state that was loaded has had no reply yet.

/** Show a state. A formula is worked out at once, but code waits for Run. @param {State} next */
function load(next) {
  if (python.busy && (state.way !== "formula" || slow)) python.stop();
  state = next;
  untouched = true;
  isOpening = true;
  isFromLink = false;
  closeEntry();
  listKept();
  const { way, text, quiz } = state;
  const menu = menuOf(way);
  const [request, reply] = answers[way] ?? [];
  document.body.dataset.way = way;
  document.body.classList.toggle("quiz", quiz);
  for (const other of WAYS) byId(`to-${other}`).ariaPressed = String(other === way);
  const chosen = menu.find((example) => same({ ...stateOf(example, way), quiz }, state));
  byId("examples").replaceChildren(
    element("option", { value: "", hidden: true }, "Examples"),
    ...menu.map((example) => element("option", { selected: example === chosen }, example.title)),
  );
  byId("quiz").checked = quiz;
  byId("refusal").textContent = "";
  byId("error").textContent = "";
  tellPlayground(chosen);
  if (way === "playground") return;
  python.start();
  if (way === "formula") formula.load();
  else editor.load(text);
  const known = request && reply && same(request, state);
  byId("printed").textContent = (known && reply.printed) || "";
  if (known) show(request, reply);
  else {
    delete answers[way];
    display({ note: WAITING_NOTES[way] });
  }
  if (way === "formula") python.ask(requestOf(state));
  else showWhetherRun();
}

function run() {
  python.stop();
  delete answers[state.way];
  showWhetherRun();
  display({ note: "Running…" });
  byId("printed").replaceChildren();
  byId("error").textContent = "";
  python.ask(requestOf(state));
}

/** @type {(request: Request, reply: Reply) => void} */
function show(request, reply) {
  if (request.way === "formula") showFormula(request, reply);
  else showRun(reply);
  isOpening = false;
}

/** @type {(request: Request, reply: Reply) => void} */
function showFormula(request, reply) {
  const behind = !same(request, state); // More has been typed since the request.
  // While a formula cannot be read, the last graph stays, greyed out.
  if (reply.page) display(reply);
  else if (isOpening) display({ note: "The graph appears when the formula and its numbers can be read." });
  byId("view").classList.toggle("stale", Boolean(reply.error));
  formula.show(reply, behind);
  if (isOpening && isFromLink && untouched) refuse(reply.unused ?? []);
  // Showing the reply gives the state the formula's variables, and the link must follow if they have changed.
  if (!behind && !untouched && !same(request, state)) save();
}

/** @param {Reply} reply */
function showRun(reply) {
  byId("error").textContent = reply.error ?? "";
  if (reply.error && !reply.page)
    display({ note: "The code did not finish. The reason is under the Run button." });
  else display(reply);
  showWhetherRun();
  showEndOfOutput();
}

function showEndOfOutput() {
  byId("output").scrollTop = byId("output").scrollHeight;
}

/** Return the reply to the code as it now stands, if it has been run. */
function currentReply() {
  const [request, reply] = answers[state.way] ?? [];
  return request?.text === state.text ? reply : undefined;
}

function showWhetherRun() {
  const stale = Boolean(answers[state.way]) && !currentReply();
  byId("view").classList.toggle("stale", stale);
  byId("keys").classList.toggle("changed", stale);
  editor.light(currentReply()?.faulty ?? [], "failed");
}

// The playground

/**
 * Its script is fetched when its tab is first opened.
 * @type {Promise<import("./types").Visit> | undefined}
 */
let playground;

/** @param {Example} [lesson] */
function tellPlayground(lesson) {
  const link = state.way === "playground" ? state.text : undefined;
  if (link !== undefined)
    playground ??= import("./playground.js").then(({ start }) => start({ linked, runCode }));
  playground
    ?.then((visit) => visit(link, lesson?.advice))
    .catch(() => {
      if (link !== undefined)
        byId("refusal").textContent =
          "The playground could not be loaded. Check the connection, and reload the page.";
    });
}

/** The playground's settings have changed. @param {string} link */
function linked(link) {
  if (state.way !== "playground" || state.text === link) return;
  state = { ...state, text: link };
  drafts.playground = state;
  byId("examples").value = "";
  save();
}

/** @param {string} code */
function runCode(code) {
  go(fresh("python", code));
  run();
}

// The view

const viewer = makeViewer({
  position: () => state.position,
  reached(node) {
    const reply = currentReply();
    const line = node === undefined ? undefined : reply?.lines?.[node];
    if (state.way === "python" && reply) editor.light(line ? [line] : []);
    byId("line").textContent = line ? `${line}  ${state.text.split("\n")[line - 1]?.trim()}` : "";
  },
  moved(position) {
    if (state.way !== "formula" && !currentReply()) return; // The stepper is that of an earlier program.
    state.position = position;
    save();
  },
});

/** @param {Reply} reply */
function display(reply) {
  viewer.show(reply, { restart: isOpening, keepCamera: !isOpening && state.way === "formula" });
}

// What Python is doing

let slow = false; // It has been at one request for longer than PATIENCE.
let slowTimer = 0;

function pythonStatus() {
  if (python.loading) return "loading";
  if (!python.ready) return "absent";
  return python.busy ? "working" : "idle";
}

function showWork() {
  clearTimeout(slowTimer);
  slow = false;
  byId("stop").hidden = !(python.busy && state.way !== "formula");
  if (pythonStatus() === "working") {
    slowTimer = window.setTimeout(() => {
      slow = true;
      byId("stop").hidden = false;
    }, PATIENCE);
  }
  byId("loading").hidden = !python.loading;
  byId("progress").value = String(0.85 * python.progress); // The rest is for starting.
  document.body.dataset.python = pythonStatus();
}

// The controls

for (const way of WAYS) {
  byId(`to-${way}`).onclick = () => {
    if (way !== state.way) go(drafts[way]);
  };
}
byId("run").onclick = run;
byId("stop").onclick = () => {
  python.stop();
  show(requestOf(state), { error: "Stopped." });
  byId(state.way === "formula" ? "formula" : "run").focus();
  byId("error").scrollIntoView({ block: "nearest" });
};
byId("examples").onchange = () => {
  const example = examples.find(({ title }) => title === byId("examples").value);
  if (example) go({ ...stateOf(example, state.way), quiz: state.quiz });
  if (state.way === "python" || state.way === "engine") run();
};
addEventListener("storage", listKept); // Another tab has kept something.
byId("yours").onchange = () => {
  const choice = byId("yours").value;
  const question =
    "Forget every formula, program and quiz answer that was typed on this site in this browser?";
  if (choice !== "forget") go({ ...listed[Number(choice)].state });
  else if (confirm(question)) forgetAll();
  listKept();
};
byId("quiz").onchange = () => {
  const wasRun = state.way !== "formula" && currentReply();
  go({ ...state, quiz: byId("quiz").checked, position: 0 });
  if (wasRun) run();
};
byId("copy").onclick = async () => {
  record("replaceState");
  try {
    await navigator.clipboard.writeText(location.href);
    byId("copy").textContent = "Copied";
    setTimeout(() => byId("copy").replaceChildren("Copy link"), 1500);
  } catch {
    prompt("Copy this link:", location.href); // A page that came by plain http has no clipboard.
  }
};
addEventListener("popstate", openLink);

openLink();
