// The picture. Graphviz drew the end of the pass; each frame hides what is not known yet.
// A batch has a picture for each example, and a frame shows the one that it works on.
//
// A *mark* is a shape or a link in the SVG, found by the key in its data-mark. One shape may stand for many
// nodes, as a unit or a layer does. A picture's `others` is the key of the shape for all that it does not
// draw.

const camera = makeCamera(byId("stage"));
const svgs = [byId("stage").firstElementChild, ...byId("pictures").content.children];
const pictures = recording.pictures.map((picture, k) => ({ ...picture, svg: svgs[k] }));
let onStage = null; // the picture that shows

// Show a picture. Each node gets the key of its `shape` in it, and each step the key of its `link`.
function putOnStage(picture) {
  onStage = picture;
  for (const node of nodes) node.shape = picture.others;
  for (const step of steps) step.link = "";
  for (const [key, indices] of Object.entries(picture.shapes)) {
    for (const index of indices) nodes[index].shape = key;
  }
  for (const [key, indices] of Object.entries(picture.links)) {
    for (const index of indices) steps[index].link = key;
  }
  byId("stage").replaceChildren(picture.svg);
  picture.marks ??= findMarks(picture);
  camera.aimAt(picture.svg);
}

function newMark(group, [valueIndex, gradIndex] = []) {
  function texts(kind) {
    const found = group.querySelectorAll(`text[data-kind="${kind}"]`);
    return Array.from(found, (text) => [text, text.textContent]);
  }
  return {
    group,
    // A unit shows the value of its output, but the gradient of its weighted sum, so these may differ.
    valueNode: nodes[valueIndex],
    gradNode: nodes[gradIndex],
    target: nodes[gradIndex], // A click runs until this node's gradient is complete.
    // Each text element, with what it says at the end of the pass.
    values: [...texts("value"), ...texts("local")],
    grads: texts("grad"),
    corrections: texts("wrong"),
    first: Infinity, // the frame that computes its first node
    born: 0, // the frame that computes its last node
    complete: TURN, // the frame that completes its gradients
    passed: Infinity, // for a link, the frame in which a gradient passes along it
  };
}

// Return a picture's marks, by their keys.
function findMarks({ svg, readouts, weights }) {
  const marks = new Map();
  for (const group of svg.querySelectorAll("[data-mark]")) {
    marks.set(group.dataset.mark, newMark(group, readouts[group.dataset.mark]));
  }
  for (const node of nodes) {
    const mark = marks.get(node.shape);
    // A leaf is born at frame 0. A unit's own, such as its bias, must not make the unit show that early.
    if (node.born || !mark.gradNode?.born) mark.first = Math.min(mark.first, node.born);
    mark.born = Math.max(mark.born, node.born);
    if (completeAt(node) >= mark.complete) {
      mark.complete = completeAt(node);
      mark.target = mark.gradNode ?? node;
    }
  }
  for (const step of steps.filter((step) => step.link)) {
    const { born } = step.node;
    Object.assign(marks.get(step.link), { step, first: born, born, passed: step.frame });
  }
  for (const [key, index] of Object.entries(weights)) marks.get(key).target = nodes[index];
  for (const mark of marks.values()) if (mark.target) makeTarget(mark);
  return marks;
}

// Let a shape, or a weight's link, be clicked or reached by the keyboard. Its tooltip has every digit so far.
function makeTarget({ group, target, valueNode, gradNode }) {
  group.classList.add("target");
  group.addEventListener("click", () => jump(completeAt(target)));
  if (group.classList.contains("node")) {
    group.setAttribute("tabindex", 0);
    group.setAttribute("role", "button");
    group.setAttribute("aria-label", target.name);
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      jump(completeAt(target));
    });
  }
  const title = group.querySelector("title");
  const heading = title?.textContent;
  if (!title || !valueNode) return;
  group.addEventListener("pointermove", () => {
    title.textContent = [heading, ...exactLines(valueNode, gradNode)].join("\n");
  });
}

// This listens on the stage, because Chromium makes any SVG element that listens for focus a stop for Tab.
byId("stage").addEventListener("focusin", ({ target }) => {
  if (target.matches(".node:focus-visible")) camera.follow([target]);
});

const PARTIAL_ROOM = 8; // the characters of an unfinished gradient that fit in its box

// Return what stands for a gradient that is not complete: its sum so far, if it has one that fits.
function partialGrad(node) {
  if (frame < TURN) return "";
  if (!node?.arrivals.some(isTaken)) return "…";
  const soFar = `${shown(knownGrad(node))}+`;
  return soFar.length <= PARTIAL_ROOM ? `${soFar}…` : "…";
}

function showNumbers(mark, secret) {
  const isBorn = frame >= (mark.valueNode?.born ?? mark.born);
  for (const [text, words] of mark.values) {
    const known = secret?.has(mark.step) ? " × ?" : words;
    write(text, isBorn ? known : "");
  }
  const correctedAt = mark.gradNode ? completeAt(mark.gradNode) : mark.passed;
  for (const [text, words] of mark.corrections) write(text, frame >= correctedAt ? words : "");
  // An open question leaves its frame unfinished.
  const lastFinished = withheld < Infinity ? frame - 1 : frame;
  const complete = mark.gradNode ? isComplete(mark.gradNode) : mark.complete <= lastFinished;
  for (const [text, words] of mark.grads) {
    write(text, complete ? words : partialGrad(mark.gradNode));
    text.classList.toggle("partial", !complete);
  }
}

// Return the keys of the marks that the camera should keep in view, the most important first.
function keysToWatch({ from, to, edges }) {
  if (!to.length) return leaves.slice(0, 6).map((leaf) => leaf.shape);
  // A shared weight's box has no link to follow and no running total, so the view stays with the giver.
  const reached = to.filter(
    (node, k) => frame <= TURN || edges[k].link || onStage.marks.get(node.shape).gradNode,
  );
  const shapes = [...reached, ...from].map((node) => node.shape);
  const links = edges.map((edge) => edge.link);
  return [...new Set([...shapes, ...links])].filter(Boolean);
}

// `secret` has the steps whose local derivative a quiz has yet to ask for.
function showPicture({ from, to, edges, secret }) {
  const wanted = frame > TURN ? (edges[0]?.input.picture ?? edges[0]?.node.picture) : to.at(-1)?.picture;
  if (onStage !== pictures[wanted ?? 0]) putOnStage(pictures[wanted ?? 0]);
  const { marks, notes, others } = onStage;

  // With one picture for a whole batch, the numbers in it may be another example's than the step's.
  const atWork = frame > TURN ? from[0] : to[0];
  const isElsewhere = pictures.length === 1 && atWork?.shape === others;
  byId("stage").classList.toggle("elsewhere", isElsewhere);
  byId("notes").textContent = isElsewhere ? `This step is not in the example that is drawn. ${notes}` : notes;

  const givers = new Set(from.map((node) => node.shape));
  const takers = new Set(to.map((node) => node.shape));
  const lit = new Map(edges.map((edge) => [edge.link, edge]));
  for (const [key, mark] of marks) {
    const classes = mark.group.classList;
    classes.toggle("from", givers.has(key));
    classes.toggle("to", takers.has(key));
    classes.toggle("lit", lit.has(key));
    classes.toggle("blocked", frame > TURN && withheld === Infinity && Boolean(lit.get(key)?.blocked));
    classes.toggle("passed", frame > mark.passed);
    classes.toggle("later", frame < mark.first && mark.first < Infinity);
    showNumbers(mark, secret);
  }

  const watched = keysToWatch({ from, to, edges });
  if (isElsewhere) watched.unshift(others);
  const groups = watched.map((key) => marks.get(key).group);
  // The first and last frames give an overview. So does TURN under a host, which opens its steppers there.
  if (!to.length || (host && frame === TURN)) camera.survey(groups);
  else camera.follow(groups);
}
