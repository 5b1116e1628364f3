
// The page is a function of one number, the frame. Frame 0 shows the leaves. One frame for each inner
// node plays the forward pass. Frame TURN seeds the root's gradient, one frame for each edge plays the
// backward pass, and frame LAST sums up. Every number arrives as text: nothing is computed here.

const byId = (id) => document.getElementById(id);
const recording = JSON.parse(byId("recording").textContent);
const changed = new Set(recording.changed);
const nodes = recording.nodes.map(([name, value, home, formula, numbers], index) => (
  { name, value, home, formula, numbers, index, born: 0, arrivals: [], departures: [] }
));
const root = nodes.at(-1);
const inner = nodes.filter((node) => node.formula !== undefined);
const leaves = nodes.filter((node) => node.formula === undefined);
inner.forEach((node, k) => (node.born = k + 1));
const TURN = inner.length + 1;
const steps = recording.steps.map(([from, to, upstream, local, contribution, after, link, rule, blocked], k) => {
  const [node, input] = [nodes[from], nodes[to]];
  const before = input.arrivals.at(-1)?.after ?? "0";
  const step = { node, input, upstream, local, contribution, before, after, link, rule, blocked, frame: TURN + 1 + k };
  input.arrivals.push(step);
  node.departures.push(step);
  return step;
});
const LAST = TURN + steps.length + 1;
let frame = 0, timer = null;

// What is known at this frame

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

// The picture

const camera = makeCamera(byId("stage"));
const marks = new Map();
for (const group of document.querySelectorAll("[data-mark]")) {
  const texts = (colour) => [...group.querySelectorAll(`text[fill="var(--${colour})"]`)].map((text) => [text, text.textContent]);
  const [shown, signal] = (recording.readouts[group.dataset.mark] ?? []).map((index) => nodes[index]);
  marks.set(group.dataset.mark, {
    group, shown, signal, values: [...texts("value"), ...texts("local")], grads: texts("grad"),
    target: signal, first: Infinity, born: 0, complete: TURN, passed: Infinity,
  });
}
for (const node of nodes) {
  const mark = marks.get(node.home);
  if (node.born || !mark.signal?.born) mark.first = Math.min(mark.first, node.born);
  mark.born = Math.max(mark.born, node.born);
  if (completeAt(node) >= mark.complete) [mark.complete, mark.target] = [completeAt(node), mark.signal ?? node];
}
for (const step of steps.filter((step) => step.link)) {
  Object.assign(marks.get(step.link), { first: step.node.born, born: step.node.born, passed: step.frame });
}
for (const { group, target } of marks.values()) {
  if (!target) continue;
  group.classList.add("target");
  group.addEventListener("click", () => jump(completeAt(target)));
}

function showPicture({ from, to, edges }) {
  const givers = new Set(from.map((node) => node.home));
  const lit = new Set(edges.map((edge) => edge.link));
  const write = (text, words) => text.textContent === words || (text.textContent = words);
  for (const [key, mark] of marks) {
    const classes = mark.group.classList;
    classes.toggle("from", givers.has(key));
    classes.toggle("to", key === to?.home);
    classes.toggle("lit", lit.has(key));
    classes.toggle("blocked", lit.has(key) && frame > TURN && Boolean(edges[0].blocked));
    classes.toggle("passed", frame > mark.passed);
    classes.toggle("later", frame < mark.first && mark.first < Infinity);
    for (const [text, words] of mark.values) write(text, frame >= (mark.shown?.born ?? mark.born) ? words : "");
    for (const [text, words] of mark.grads) {
      const complete = frame >= (mark.signal ? completeAt(mark.signal) : mark.complete);
      const begun = mark.signal?.arrivals[0]?.frame <= frame;
      write(text, complete ? words : begun ? `${gradOf(mark.signal)}+…` : frame < TURN ? "" : "…");
      text.classList.toggle("partial", !complete);
    }
  }
  const watched = to ? [...givers, to.home, ...lit].filter(Boolean) : [];
  camera.follow(watched.map((key) => marks.get(key).group));
}

// The order. Of a long one, only the rows around the action exist.

const ROWS = 150;
const rows = nodes.slice(0, ROWS).map(() => {
  const row = element("button", "row", ...["", "", "value", "grad", ""].map((name) => element("span", name)));
  row.tabIndex = -1;
  row.addEventListener("click", () => jump(completeAt(row.node)));
  return row;
});
byId("order").append(...rows);

function showOrder({ from, to }) {
  const focus = (frame > TURN ? from[0] : to) ?? leaves.at(-1);
  const top = Math.min(nodes.length - 1, Math.max(focus.index + ROWS / 2, ROWS - 1));
  const givers = new Set(from);
  rows.forEach((row, k) => {
    const node = (row.node = nodes[top - k]);
    const [symbol, status] = statusOf(node);
    [symbol, node.name, valueOf(node), gradOf(node), status].forEach((words, i) => {
      if (row.children[i].textContent !== words) row.children[i].textContent = words;
    });
    row.title = node.formula ? `${node.name} = ${node.formula}` : node.name;
    row.classList.toggle("from", givers.has(node));
    row.classList.toggle("to", node === to);
  });
  const list = byId("order"), row = rows[top - focus.index], other = rows[top - to?.index] ?? row;
  const both = other.offsetTop - row.offsetTop + 2 * row.offsetHeight < list.clientHeight;
  const bottom = (both ? other : row).offsetTop + 1.5 * row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, bottom), row.offsetTop - (both ? row.offsetHeight / 2 : 0));
}

// The arithmetic, in words and numbers

const tile = (kind, above, number, below = "") =>
  element("div", number.length > 26 ? "tile long" : "tile", element("small", "", above), element("b", kind, number), element("small", "", below));
// In a sentence a name is set apart, or "a passes nothing" would be hard to read. No name holds a tab.
const called = (node) => `\t${node.name}\t`;
const sentence = (words) => words.split("\t").map((part, k) => (k % 2 ? element("var", "", part) : part));
const sign = (symbol) => element("span", "sign", symbol);
const slope = (of, by) => `∂${of.name}/∂${by.name}`;

function listed(some) {
  const names = [...new Set(some)].map(called);
  if (names.length > 4) return `${names.slice(0, 3).join(", ")} and ${names.length - 3} more`;
  return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
}

function tellStart() {
  const tiles = leaves.slice(0, 6).map((leaf) => tile("value", "leaf", leaf.value, leaf.name));
  return ["Start", "The leaves hold the numbers that everything else is computed from.",
    [...tiles, leaves.length > 6 ? sign("…") : ""],
    "Press Step or the → key to go on, or click a node to run until its gradient is known."];
}

function tellForward(node) {
  const edited = node.departures.map((edge) => edge.input).filter((input) => changed.has(input.index));
  return [`Forward ${frame} of ${inner.length}`, `Compute ${called(node)}.`,
    [tile("", node.name, node.formula), sign("="), tile("", "with numbers", node.numbers), sign("="), tile("value", "value", node.value)],
    edited.length
      ? `${called(node)} was computed before ${listed(edited)} changed, so its value comes from the earlier numbers.`
      : `${called(node)} also notes its local derivative for each input. The backward pass will need them.`];
}

function tellTurn() {
  return ["Backward", `Start at the root: ${called(root)} changes exactly as fast as itself.`,
    [tile("grad", "gradient", "1", slope(root, root))],
    "Every other gradient starts at 0. Now take the nodes in reverse order, one edge at a time."];
}

function tellBackward({ node, input, upstream, local, contribution, before, after, rule, blocked }) {
  const waiting = waitsFor(input), count = input.arrivals.length;
  const [headline, note] = {
    "": [`${called(node)} passes its gradient back to ${called(input)}.`, `to ${input.name}`],
    unselected: [`Blocked: ${called(node)} = ${node.formula} lets nothing through to ${called(input)} here.`, "blocked"],
    unreached: [`No gradient reached ${called(node)}, so it has nothing to pass to ${called(input)}.`, "blocked"],
  }[blocked];
  const next = input.formula ? "It can be passed on when its turn comes." : "It is a leaf, so it goes no further.";
  const why = waiting.length
    ? `${called(input)} ${input.formula ? "passes nothing on yet" : "is not finished"}: ${count - waiting.length} of its ${count} uses reported, and it still waits for ${listed(waiting.map((step) => step.node))}.`
    : `${count > 1 ? `All ${count} uses of ${called(input)} have reported` : `Nothing else uses ${called(input)}`}, so its gradient is complete. ${next}`;
  const broken = after === "NaN" && before !== "NaN" && upstream !== "NaN";
  return [`Backward ${frame - TURN} of ${steps.length}`, headline, [
    tile("grad", "upstream", upstream, slope(root, node)), sign("×"),
    tile("local", "local", local, slope(node, input) + (rule ? ` = ${rule}` : "")), sign("="),
    tile("", "contribution", contribution, note), sign("⇒"),
    tile("grad", `added to the gradient`, `${before} → ${after}`, slope(root, input) + (waiting.length ? " so far" : "")),
  ], broken ? "The gradient becomes NaN (not a number) here, and backward() would raise an error." : why];
}

function tellEnd() {
  const tiles = leaves.slice(0, 6).map((leaf) => tile("grad", "gradient", gradOf(leaf), slope(root, leaf)));
  return ["Done", "Every node has its gradient, and each edge was used exactly once.",
    [...tiles, leaves.length > 6 ? sign("…") : ""],
    `A gradient says how fast ${called(root)} changes when that node does. Click a node to see where its gradient came from.`];
}

function tell() {
  if (frame === 0) return tellStart();
  if (frame < TURN) return tellForward(inner[frame - 1]);
  if (frame === TURN) return tellTurn();
  return frame < LAST ? tellBackward(steps[frame - TURN - 1]) : tellEnd();
}

// Moving

function show(wanted) {
  frame = Math.max(0, Math.min(LAST, wanted));
  document.documentElement.classList.toggle("backward", frame >= TURN);
  const [counter, headline, sum, why] = tell();
  for (const [id, words] of Object.entries({ counter, headline, why })) byId(id).replaceChildren(...sentence(words));
  byId("sum").replaceChildren(...sum);
  byId("slider").value = frame;
  byId("slider").ariaValueText = counter;
  byId("first").ariaDisabled = byId("back").ariaDisabled = frame === 0;
  byId("next").ariaDisabled = byId("last").ariaDisabled = frame === LAST;
  showPicture(action());
  showOrder(action());
  if (frame === LAST) pause();
}

function pause() {
  timer = clearTimeout(timer);
  byId("play").textContent = "Play";
}

function play() {
  byId("play").textContent = "Pause";
  // Slow enough to read, unless that would take more than a few minutes.
  timer = setTimeout(play, Math.max(60, Math.min(frame + 1 < TURN ? 900 : 1800, 240000 / LAST)));
  show(frame === LAST ? 0 : frame + 1);
}

function jump(wanted) {
  pause();
  show(wanted);
}

const commands = {
  first: () => jump(0),
  back: () => jump(frame - 1),
  next: () => jump(frame + 1),
  last: () => jump(LAST),
  play: () => (timer ? pause() : play()),
  "to-forward": () => jump(0),
  "to-backward": () => jump(TURN),
  "zoom-in": () => camera.zoom(1.3),
  "zoom-out": () => camera.zoom(1 / 1.3),
  fit: camera.fit,
  full: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
  theme() {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  },
};
const keys = {
  ArrowRight: "next", ArrowLeft: "back", PageDown: "next", PageUp: "back", Home: "first", End: "last",
  " ": "play", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit",
};
for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
byId("slider").addEventListener("input", (event) => jump(Number(event.target.value)));
addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  commands[keys[event.key]]();
});

byId("full").style.display = document.fullscreenEnabled ? "" : "none";
byId("slider").max = LAST;
byId("timeline").style.setProperty("--turn", `${(100 * TURN) / LAST}%`);
show(recording.position ? TURN + recording.position : 0);
