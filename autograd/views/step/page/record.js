// The recorded pass, as recording.py writes it, and what is known of it at each frame.
// builder.py joins this folder's scripts into one scope. This one comes first, and the others use its names.
//
// The page is a function of one number, the frame. Frame 0 shows the leaves. One frame for each inner
// node plays the forward pass. Frame TURN seeds the root's gradient, one frame for each edge plays the
// backward pass, and frame LAST sums up. With `groups`, a frame takes a group's nodes, or all their edges.
// Every number arrives as text: nothing is computed here.

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);

// A page that writes one stepper after another into this window, as web/page/frame.js does, leaves a host
// here:
//   position   where to open, counted from TURN
//   view       the last stepper's zoom and pan
//   progress   a quiz's answers so far, which keep(progress) stores
//   moved()    is told each new position, and the index of the node at work
//   leave()    is set by controls.js, for the host to call before the next stepper comes
const host = window.stepperHost;

// A number is how it is shown and then, if that is rounded, a space and all its digits.
const shown = (number) => number.split(" ")[0];
const exact = (number) => number.split(" ").at(-1);

// The nodes, in topological order. `numbers` is the formula with numbers put in, `exactly` is that with every
// digit, and `edited` has the indices of the inputs that were changed after the node was computed.
const nodes = recording.nodes.map((row, index) => {
  const [name, value, picture, formula, numbers, exactly, edited] = row;
  return {
    name,
    value,
    picture,
    formula,
    numbers,
    exactly,
    edited,
    index,
    born: 0, // the frame that computes it
    arrivals: [], // the steps that add to its gradient
    departures: [], // the steps that pass its gradient on
  };
});
const root = nodes.at(-1);
const inner = nodes.filter((node) => node.formula !== undefined);
const leaves = nodes.filter((node) => node.formula === undefined);

// The nodes that each frame of the forward pass computes.
const forwards = recording.groups
  ? recording.groups.map(([start, end, layer]) => ({ nodes: inner.slice(start, end), layer }))
  : inner.map((node) => ({ nodes: [node] }));
for (const [k, group] of forwards.entries()) {
  for (const node of group.nodes) node.born = k + 1;
}
const TURN = forwards.length + 1;

// A step is one edge of the backward pass. It takes its input's gradient from `before` to `after`.
const steps = recording.steps.map((row, index) => {
  const [from, to, upstream, local, contribution, before, after, rule, blocked, remark, edgeNote] = row;
  const node = nodes[from];
  const input = nodes[to];
  // Groups go backward in the reverse of their forward order, a frame each. Otherwise each edge has a frame.
  const framesBefore = recording.groups ? forwards.length - node.born : index;
  return {
    node,
    input,
    upstream,
    local,
    contribution,
    before,
    after,
    rule,
    blocked,
    remark,
    edgeNote,
    index,
    frame: TURN + 1 + framesBefore,
  };
});

// The steps that each frame of the backward pass takes.
const backwards = [];
for (const step of steps) {
  const k = step.frame - TURN - 1;
  backwards[k] ??= [];
  backwards[k].push(step);
  step.input.arrivals.push(step);
  step.node.departures.push(step);
}
const LAST = TURN + backwards.length + 1;

// Why backward() would raise, if it would: a sentence, and the frame at which the NaN first shows.
const failure = recording.nan && {
  report: recording.nan.report,
  frame: steps[recording.nan.step]?.frame ?? nodes[recording.nan.node].born,
};

// What was found in a learner's own graph, and the frame of the first wrong edge.
const audit = recording.audit && { ...recording.audit, frame: steps[recording.audit.step]?.frame };

let frame = 0;
// The index of the step that a quiz is asking about; its result and later ones are hidden.
let withheld = Infinity;

const isTaken = (step) => step.frame <= frame && step.index < withheld;
const completeAt = (node) => node.arrivals.at(-1)?.frame ?? TURN;
const isComplete = (node) =>
  node === root ? frame >= TURN : node.arrivals.length === 0 || isTaken(node.arrivals.at(-1));
const waitsFor = (node) => node.arrivals.filter((step) => !isTaken(step));
const knownValue = (node) => (frame >= node.born ? node.value : "");

function knownGrad(node) {
  if (frame < TURN) return "";
  return node === root ? "1" : (node.arrivals.findLast(isTaken)?.after ?? "0");
}

// Return a tooltip's lines: a value and a gradient with every digit, each if it is known by now.
function exactLines(valueNode, gradNode) {
  const lines = [];
  if (knownValue(valueNode)) lines.push(`value ${exact(knownValue(valueNode))}`);
  if (knownGrad(gradNode)) lines.push(`grad ${exact(knownGrad(gradNode))}`);
  return lines;
}

// Return a symbol and a word or two, for the list of nodes.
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

const having = (properties, made) => Object.assign(made, properties);

// Text that is written again is laid out again, which is slow in a large picture.
function write(target, words) {
  if (target.textContent !== words) target.textContent = words;
}
