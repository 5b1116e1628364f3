// What each frame says: a counter, a headline, its arithmetic in tiles, and why.

const TERMS = 1000; // the most contributions that are listed under one gradient
const LEAVES = 20; // the most leaves that the first and the last frame list

const tile = (kind, above, words, below = "", title = "") => Object.assign(
  element("div", words.length > 26 ? "tile long" : "tile", element("small", "", above), element("b", kind, words), element("small", "", below)),
  { title },
);
const numberTile = (kind, above, number, below) => tile(`${kind} number`, above, shown(number), below, exact(number));
// A sign stays on one line with the tile that follows it.
const after = (symbol, next, kind = "") => element("div", `term ${kind}`, element("span", "sign", symbol), next);
// In a sentence a name is set apart, or "a passes nothing" would be hard to read. No name holds a tab.
const called = (node) => `\t${node.name}\t`;
const sentence = (words) => words.split("\t").map((part, k) => (k % 2 ? element("var", "", part) : part));
const slope = (of, by) => `∂${of.name}/∂${by.name}`;
// An edge's own derivative. It has a note, such as (direct), unless it is the whole one.
const localSlope = (step) => slope(step.node, step.input) + step.edgeNote;

function firstLeaves(toTile) {
  const tiles = leaves.slice(0, LEAVES).map(toTile);
  if (leaves.length > LEAVES) tiles.push(element("small", "more", `and ${leaves.length - LEAVES} more`));
  return leaves.length > 6 ? [element("div", "many", ...tiles)] : tiles;
}

function listed(some) {
  const names = [...new Set(some)].map(called);
  if (names.length > 4) return `${names.slice(0, 3).join(", ")} and ${names.length - 3} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function tellStart() {
  return ["Start", "The leaves hold the numbers that everything else is computed from.",
    firstLeaves((leaf) => numberTile("value", "", leaf.value, leaf.name)),
    failure ? `backward() would raise an error. ${failure.report}`
      : "Press Step or the → key to go on, or click a node to run until its gradient is known."];
}

function tellForward(node) {
  let why = `${called(node)} also notes its local derivative for each input. The backward pass will need them.`;
  if (node.edited.length) {
    why = `${called(node)} was computed before ${listed(node.edited.map((index) => nodes[index]))} changed, so these are the earlier numbers.`;
  }
  if (failure?.frame === frame) why = `${failure.report} So backward() would raise an error.`;
  else if (node.value === "NaN" && root.value === "NaN") why = `${called(node)} is NaN (not a number). ${failure.report}`;
  else if (node.value === "NaN") why = `${called(node)} is NaN (not a number), but this does not reach the value of ${called(root)}.`;
  return [`Forward ${frame} of ${forwards.length}`, `Compute ${called(node)}.`, [
    tile("", node.name, node.formula),
    after("=", tile("", "with numbers", node.numbers, "", node.exactly || node.numbers)),
    after("=", numberTile("value", "value", node.value)),
  ], why];
}

function tellTurn() {
  return ["Backward", `Start at the root: ${called(root)} changes exactly as fast as itself.`,
    [numberTile("grad", "gradient", "1", slope(root, root))],
    "Every other gradient starts at 0. Now take the nodes in reverse order."];
}

function tellBackward(step) {
  const { node, input, blocked, remark } = step;
  const waiting = waitsFor(input), count = input.arrivals.length;
  const [headline, note] = {
    "": [`${called(node)} passes its gradient back to ${called(input)}.`, `to ${input.name}`],
    unselected: [`Blocked: ${called(node)} = ${node.formula} lets nothing through to ${called(input)} here.`, "blocked"],
    unreached: [`No gradient reached ${called(node)}, so it has nothing to pass to ${called(input)}.`, "blocked"],
  }[blocked];
  const next = input.formula ? "It can be passed on when its turn comes." : "It is a leaf, so it goes no further.";
  const why = waiting.length
    ? `${called(input)} ${input.formula ? "passes nothing on yet" : "is not finished"}: ${count - waiting.length} of its ${count} uses reported, and it still waits for ${listed(waiting.map((step) => step.node))}.`
    : `${count > 1 ? `${count > 2 ? `All ${count}` : "Both"} uses of ${called(input)} have reported` : `Nothing else uses ${called(input)}`}, so its gradient is complete. ${next}`;
  const change = (digits) => `${digits(step.before)} → ${digits(step.after)}`;
  return [`Backward ${frame - TURN} of ${backwards.length}`, headline, [
    numberTile("grad", "upstream", step.upstream, slope(root, node)),
    after("×", numberTile("local", "local", step.local, localSlope(step) + (step.rule ? ` = ${step.rule}` : ""))),
    after(blocked ? "→" : "=", numberTile("", "contribution", step.contribution, note)), // Blocked, even NaN gives 0.
    after("⇒", tile("grad number", "added to the gradient", change(shown), slope(root, input) + (waiting.length ? " so far" : ""), change(exact)), "outcome"),
  ], remark ? `${remark} ${failure?.report ?? ""}` : why, count > 1 && !waiting.length ? contributions(input) : []];
}

// Return a complete gradient as the sum of its contributions. Each one leads to its step.
function contributions(input) {
  const terms = input.arrivals.slice(0, TERMS).flatMap(({ node, contribution, frame: at }, k) => {
    const number = shown(contribution), term = element("button", "", k && number[0] === "−" ? `(${number})` : number);
    term.title = `from ${node.name}: ${exact(contribution)}`;
    term.addEventListener("click", () => jump(at));
    return k ? [" + ", term] : [term];
  });
  const more = input.arrivals.length - TERMS, sum = gradOf(input);
  const total = Object.assign(element("b", "grad", shown(sum)), { title: exact(sum) });
  return [`${slope(root, input)} = `, total, " = ", ...terms, more > 0 ? ` + ${more} more` : ""];
}

function tellEnd() {
  const tiles = firstLeaves((leaf) => numberTile("grad", "", gradOf(leaf), slope(root, leaf)));
  if (failure) return ["Done", "This pass ends in NaN, so backward() would raise an error.", tiles, failure.report];
  if (audit) return ["Done", `These are the true gradients. In your graph: ${audit.verdict}`, tiles, audit.report];
  const whole = nodes.every((node) => gradOf(node) !== "NaN");
  return ["Done", `Every ${whole ? "node" : "leaf"} has its gradient, and each edge was used exactly once.`, tiles,
    `A gradient says how fast ${called(root)} changes when that node does. Click a node to see where its gradient came from.`];
}

function tell() {
  if (frame === 0) return tellStart();
  const group = forwards[frame - 1], edges = backwards[frame - TURN - 1];
  if (group) return group.nodes.length > 1 ? tellNodes(group) : tellForward(group.nodes[0]);
  if (edges) return edges.length > 1 ? tellEdges(edges) : tellBackward(edges[0]);
  return frame === TURN ? tellTurn() : tellEnd();
}

// The guide says where to open, how far the reader may go, and what a frame tells and lights. A quiz has its own.
let guide = { opening: () => (host ? TURN + host.position : (steps[recording.position - 1]?.frame ?? 0)), reach: () => LAST, present: () => [tell(), action()] };

function showStory([counter, headline, sum, why, terms = []]) {
  for (const [id, words] of Object.entries({ counter, headline, why })) byId(id).replaceChildren(...sentence(words));
  byId("sum").replaceChildren(...sum);
  byId("ledger").replaceChildren(...terms);
}
