// The recorded pass, and what is known of it at each frame.
//
// The page is a function of one number, the frame. Frame 0 shows the leaves. One frame for each inner
// node plays the forward pass. Frame TURN seeds the root's gradient, one frame for each edge plays the
// backward pass, and frame LAST sums up. With `groups`, a frame takes a group's nodes, or all their edges.
// Every number arrives as text: nothing is computed here.

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);

// A page that writes one stepper after another into this window, as web/ does, leaves a host here. That has the
// `position` to open at, counted from TURN, the last stepper's `view`, and a quiz's `progress`, which it can `keep`. It is
// told of each move, with the place in the order of the node at work, and it calls `leave` before the next stepper comes.
const host = window.stepperHost;

// A number is how it is shown and then, if that is rounded, a space and all its digits.
const shown = (number) => number.split(" ")[0];
const exact = (number) => number.split(" ").at(-1);

const nodes = recording.nodes.map(([name, value, picture, formula, numbers, exactly, edited], index) => (
  { name, value, picture, formula, numbers, exactly, edited, index, born: 0, arrivals: [], departures: [] }
));
const root = nodes.at(-1);
const inner = nodes.filter((node) => node.formula !== undefined);
const leaves = nodes.filter((node) => node.formula === undefined);
const forwards = recording.groups?.map(([start, end, layer]) => ({ nodes: inner.slice(start, end), layer })) ?? inner.map((node) => ({ nodes: [node] }));
forwards.forEach((group, k) => group.nodes.forEach((node) => (node.born = k + 1)));
const TURN = forwards.length + 1;
const backwards = []; // each frame's edges
const steps = recording.steps.map(([from, to, upstream, local, contribution, before, after, rule, blocked, remark, edgeNote], k) => {
  const [node, input] = [nodes[from], nodes[to]], turn = recording.groups ? forwards.length - node.born : k;
  const step = { node, input, upstream, local, contribution, before, after, rule, blocked, remark, edgeNote, index: k, frame: TURN + 1 + turn };
  (backwards[turn] ??= []).push(step);
  input.arrivals.push(step);
  node.departures.push(step);
  return step;
});
const LAST = TURN + backwards.length + 1;

// Why backward() would raise, if it would: a sentence, and the frame at which the NaN first shows.
const failure = recording.nan && {
  report: recording.nan.report,
  frame: steps[recording.nan.step]?.frame ?? nodes[recording.nan.node].born,
};

// What was found in a learner's own graph, and the frame of the first wrong edge.
const audit = recording.audit && { ...recording.audit, frame: steps[recording.audit.step]?.frame };

let frame = 0;
let withheld = Infinity; // the index of the step that a quiz is asking about; its result and later ones are hidden

const isTaken = (step) => step.frame <= frame && step.index < withheld;
const completeAt = (node) => node.arrivals.at(-1)?.frame ?? TURN;
const isComplete = (node) => (node === root ? frame >= TURN : node.arrivals.length === 0 || isTaken(node.arrivals.at(-1)));
const waitsFor = (node) => node.arrivals.filter((step) => !isTaken(step));
const valueOf = (node) => (frame >= node.born ? node.value : "");

function gradOf(node) {
  if (frame < TURN) return "";
  return node === root ? "1" : (node.arrivals.findLast(isTaken)?.after ?? "0");
}

function statusOf(node) {
  if (frame < TURN) return frame < node.born ? ["○", ""] : ["✓", ""];
  const waiting = waitsFor(node).length;
  if (waiting) return [waiting < node.arrivals.length ? "◐" : "○", `waits for ${waiting}`];
  if (node.departures[0]?.frame > frame) return ["●", "ready"];
  return node.departures.at(-1)?.frame >= frame ? ["▶", "passing on"] : ["✓", "done"];
}

// Return the nodes that give, the nodes that receive, and the edges between them.
function action() {
  const back = backwards[frame - TURN - 1];
  if (back) return { from: back.map((step) => step.node), to: back.map((step) => step.input), edges: back };
  const to = frame === TURN ? [root] : (forwards[frame - 1]?.nodes ?? []);
  const edges = frame === TURN ? [] : to.flatMap((node) => node.departures);
  return { from: edges.map((edge) => edge.input), to, edges };
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // Strings go in as text, whatever they hold.
  return made;
}
