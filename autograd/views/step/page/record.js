// The recorded pass, and what is known of it at each frame.
//
// The page is a function of one number, the frame. Frame 0 shows the leaves. One frame for each inner
// node plays the forward pass. Frame TURN seeds the root's gradient, one frame for each edge plays the
// backward pass, and frame LAST sums up. Every number arrives as text: nothing is computed here.

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);

// A number is how it is shown and then, if that is rounded, a space and all its digits.
const shown = (number) => number.split(" ")[0];
const exact = (number) => number.split(" ").at(-1);

const nodes = recording.nodes.map(([name, value, home, formula, numbers, exactly, edited], index) => (
  { name, value, home, formula, numbers, exactly, edited, index, born: 0, arrivals: [], departures: [] }
));
const root = nodes.at(-1);
const inner = nodes.filter((node) => node.formula !== undefined);
const leaves = nodes.filter((node) => node.formula === undefined);
inner.forEach((node, k) => (node.born = k + 1));
const TURN = inner.length + 1;
const steps = recording.steps.map(([from, to, upstream, local, contribution, before, after, link, rule, blocked, remark], k) => {
  const [node, input] = [nodes[from], nodes[to]];
  const step = { node, input, upstream, local, contribution, before, after, link, rule, blocked, remark, frame: TURN + 1 + k };
  input.arrivals.push(step);
  node.departures.push(step);
  return step;
});
const LAST = TURN + steps.length + 1;

// Why backward() would raise, if it would: a sentence, and the frame at which the NaN first shows.
const failure = recording.nan && {
  report: recording.nan.report,
  frame: steps[recording.nan.step]?.frame ?? nodes[recording.nan.node].born,
};

// What was found in a learner's own graph, and the frame of the first wrong edge.
const audit = recording.audit && { ...recording.audit, frame: steps[recording.audit.step]?.frame };

let frame = 0;

const completeAt = (node) => node.arrivals.at(-1)?.frame ?? TURN;
const waitsFor = (node) => node.arrivals.filter((step) => step.frame > frame);
const valueOf = (node) => (frame >= node.born ? node.value : "");

function gradOf(node) {
  if (frame < TURN) return "";
  return node === root ? "1" : (node.arrivals.findLast((step) => step.frame <= frame)?.after ?? "0");
}

function statusOf(node) {
  if (frame < TURN) return frame < node.born ? ["○", ""] : ["✓", ""];
  const waiting = waitsFor(node).length;
  if (waiting) return [waiting < node.arrivals.length ? "◐" : "○", `waits for ${waiting}`];
  if (node.departures[0]?.frame > frame) return ["●", "ready"];
  return node.departures.at(-1)?.frame >= frame ? ["▶", "passing on"] : ["✓", "done"];
}

// Return the nodes that give, the node that receives, and the edges between them.
function action() {
  const step = steps[frame - TURN - 1];
  if (step) return { from: [step.node], to: step.input, edges: [step] };
  if (frame === 0 || frame === LAST) return { from: [], edges: [] };
  if (frame === TURN) return { from: [], to: root, edges: [] };
  const node = inner[frame - 1];
  return { from: node.departures.map((edge) => edge.input), to: node, edges: node.departures };
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children); // Strings go in as text, whatever they hold.
  return made;
}
