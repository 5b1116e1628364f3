// What each frame says, below the picture. groups.js and quiz.js add frames of their own.
// Each function named tell… returns a *story*: a `counter`, a `headline`, the arithmetic in `tiles`,
// a sentence on `why`, and perhaps a `ledger` of buttons that lead to other frames.

const TERMS = 1000; // the most contributions that are listed under one gradient
const LEAVES = 20; // the most leaves that the first and the last frame list
const FULL_SIZE_LEAVES = 6; // More leaves than this get smaller tiles.
const LONG_TILE = 26; // A tile of more characters gets smaller type.

function tile(kind, above, words, below = "", title = "") {
  const className = words.length > LONG_TILE ? "tile long" : "tile";
  const parts = [element("small", "", above), element("b", kind, words), element("small", "", below)];
  return having({ title }, element("div", className, ...parts));
}

const numberTile = (kind, above, number, below) =>
  tile(`${kind} number`, above, shown(number), below, exact(number));
const boldNumber = (kind, number) => having({ title: exact(number) }, element("b", kind, shown(number)));
// A sign stays on one line with the tile that follows it.
const afterSign = (symbol, next, kind = "") =>
  element("div", `term ${kind}`, element("span", "sign", symbol), next);
// In a sentence a name is set apart, or "a passes nothing" would be hard to read. No name holds a tab.
const called = (node) => `\t${node.name}\t`;
const sentence = (words) => words.split("\t").map((part, k) => (k % 2 ? element("var", "", part) : part));
const slope = (of, by) => `∂${of.name}/∂${by.name}`;
// An edge's own derivative. It has a note, such as (direct), unless it is the whole one.
const localSlope = (step) => slope(step.node, step.input) + step.edgeNote;

const withFailure = (remark) => `${remark} ${failure?.report ?? ""}`;

function firstLeaves(toTile) {
  const tiles = leaves.slice(0, LEAVES).map(toTile);
  if (leaves.length > LEAVES) tiles.push(element("small", "more", `and ${leaves.length - LEAVES} more`));
  return leaves.length > FULL_SIZE_LEAVES ? [element("div", "many", ...tiles)] : tiles;
}

function listed(some) {
  const names = [...new Set(some)].map(called);
  if (names.length > 4) return `${names.slice(0, 3).join(", ")} and ${names.length - 3} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function tellStart() {
  const advice = "Press Step or the → key to go on, or click a node to run until its gradient is known.";
  return {
    counter: "Start",
    headline: "The leaves hold the numbers that everything else is computed from.",
    tiles: firstLeaves((leaf) => numberTile("value", "", leaf.value, leaf.name)),
    why: failure ? `backward() would raise an error. ${failure.report}` : advice,
  };
}

function whyForward(node) {
  const name = called(node);
  if (failure?.frame === frame) return `${failure.report} So backward() would raise an error.`;
  if (node.value === "NaN") {
    if (root.value === "NaN") return `${name} is NaN (not a number). ${failure.report}`;
    return `${name} is NaN (not a number), but this does not reach the value of ${called(root)}.`;
  }
  if (node.edited.length) {
    const edited = listed(node.edited.map((index) => nodes[index]));
    return `${name} was computed before ${edited} changed, so these are the earlier numbers.`;
  }
  return `${name} also notes its local derivative for each input. The backward pass will need them.`;
}

function tellForward(node) {
  return {
    counter: `Forward ${frame} of ${forwards.length}`,
    headline: `Compute ${called(node)}.`,
    tiles: [
      tile("", node.name, node.formula),
      afterSign("=", tile("", "with numbers", node.numbers, "", node.exactly || node.numbers)),
      afterSign("=", numberTile("value", "value", node.value)),
    ],
    why: whyForward(node),
  };
}

function tellTurn() {
  return {
    counter: "Backward",
    headline: `Start at the root: ${called(root)} changes exactly as fast as itself.`,
    tiles: [numberTile("grad", "gradient", "1", slope(root, root))],
    why: "Every other gradient starts at 0. Now take the nodes in reverse order.",
  };
}

function backwardHeadline({ node, input, blocked }) {
  if (blocked === "unselected") {
    return `Blocked: ${called(node)} = ${node.formula} lets nothing through to ${called(input)} here.`;
  }
  if (blocked === "unreached") {
    return `No gradient reached ${called(node)}, so it has nothing to pass to ${called(input)}.`;
  }
  return `${called(node)} passes its gradient back to ${called(input)}.`;
}

// Say whether a node's gradient is complete, and what it waits for if it is not.
function whyBackward(input) {
  const name = called(input);
  const uses = input.arrivals.length;
  const waiting = waitsFor(input).map((step) => step.node);
  if (waiting.length) {
    const state = input.formula ? "passes nothing on yet" : "is not finished";
    const reported = `${uses - waiting.length} of its ${uses} uses reported`;
    return `${name} ${state}: ${reported}, and it still waits for ${listed(waiting)}.`;
  }
  const all = uses > 2 ? `All ${uses}` : "Both";
  const reason = uses > 1 ? `${all} uses of ${name} have reported` : `Nothing else uses ${name}`;
  const next = input.formula
    ? "It can be passed on when its turn comes."
    : "It is a leaf, so it goes no further.";
  return `${reason}, so its gradient is complete. ${next}`;
}

function tellBackward(step) {
  const { node, input, blocked, remark } = step;
  const isWaiting = waitsFor(input).length > 0;
  const localName = step.rule ? `${localSlope(step)} = ${step.rule}` : localSlope(step);
  const gradName = isWaiting ? `${slope(root, input)} so far` : slope(root, input);
  const destination = blocked ? "blocked" : `to ${input.name}`;
  const change = (digits) => `${digits(step.before)} → ${digits(step.after)}`;
  const outcome = tile("grad number", "added to the gradient", change(shown), gradName, change(exact));
  return {
    counter: `Backward ${frame - TURN} of ${backwards.length}`,
    headline: backwardHeadline(step),
    tiles: [
      numberTile("grad", "upstream", step.upstream, slope(root, node)),
      afterSign("×", numberTile("local", "local", step.local, localName)),
      // A blocked edge gives 0 even from NaN, so = would be false.
      afterSign(blocked ? "→" : "=", numberTile("", "contribution", step.contribution, destination)),
      afterSign("⇒", outcome, "outcome"),
    ],
    why: remark ? withFailure(remark) : whyBackward(input),
    ledger: input.arrivals.length > 1 && !isWaiting ? contributions(input) : [],
  };
}

// Return a complete gradient as the sum of its contributions. Each one leads to its step.
function contributions(input) {
  const parts = [`${slope(root, input)} = `, boldNumber("grad", knownGrad(input))];
  for (const [k, step] of input.arrivals.slice(0, TERMS).entries()) {
    const number = shown(step.contribution);
    const needsBrackets = k > 0 && number.startsWith("−");
    const term = element("button", "", needsBrackets ? `(${number})` : number);
    term.title = `from ${step.node.name}: ${exact(step.contribution)}`;
    term.addEventListener("click", () => jump(step.frame));
    parts.push(k > 0 ? " + " : " = ", term);
  }
  if (input.arrivals.length > TERMS) parts.push(` + ${input.arrivals.length - TERMS} more`);
  return parts;
}

function tellEnd() {
  const tiles = firstLeaves((leaf) => numberTile("grad", "", knownGrad(leaf), slope(root, leaf)));
  const done = (headline, why) => ({ counter: "Done", headline, tiles, why });
  if (failure) return done("This pass ends in NaN, so backward() would raise an error.", failure.report);
  if (audit) return done(`These are the true gradients. In your graph: ${audit.verdict}`, audit.report);
  // An inner node's gradient may be NaN and yet reach no leaf. Then the headline speaks only of leaves.
  const kind = nodes.some((node) => knownGrad(node) === "NaN") ? "leaf" : "node";
  const meaning = `A gradient says how fast ${called(root)} changes when that node does.`;
  return done(
    `Every ${kind} has its gradient, and each edge was used exactly once.`,
    `${meaning} Click a node to see where its gradient came from.`,
  );
}

function tell() {
  if (frame === 0) return tellStart();
  const group = forwards[frame - 1];
  const edges = backwards[frame - TURN - 1];
  if (group) return group.nodes.length > 1 ? tellNodes(group) : tellForward(group.nodes[0]);
  if (edges) return edges.length > 1 ? tellEdges(edges) : tellBackward(edges[0]);
  return frame === TURN ? tellTurn() : tellEnd();
}

// The guide says where to open, how far the reader may go, and what a frame tells and lights. A quiz has its
// own.
let guide = {
  opening() {
    if (host) return TURN + host.position;
    return steps[recording.position - 1]?.frame ?? 0;
  },
  reach: () => LAST,
  present: () => ({ story: tell(), lit: action() }),
};

function showStory({ counter, headline, tiles, why, ledger = [] }) {
  byId("counter").replaceChildren(counter);
  byId("headline").replaceChildren(...sentence(headline));
  byId("sum").replaceChildren(...tiles);
  byId("why").replaceChildren(...sentence(why));
  byId("ledger").replaceChildren(...ledger);
}
