// The picture. Graphviz drew the end of the pass; each frame hides what is not known yet.
// A batch has a picture for each example, and a frame shows the one that it works on.

const camera = makeCamera(byId("stage"));
const svgs = [byId("stage").firstElementChild, ...byId("pictures").content.children];
const pictures = recording.pictures.map((picture, k) => ({ ...picture, svg: svgs[k] }));
let onStage = null; // the picture that shows

// Show a picture, and give each node its `home` and each step its `link` in it.
function putOnStage(picture) {
  onStage = picture;
  for (const node of nodes) node.home = picture.others;
  for (const step of steps) step.link = "";
  for (const [key, indices] of Object.entries(picture.homes)) for (const index of indices) nodes[index].home = key;
  for (const [key, indices] of Object.entries(picture.links)) for (const index of indices) steps[index].link = key;
  byId("stage").replaceChildren(picture.svg);
  picture.marks ??= findMarks(picture);
  camera.aimAt(picture.svg);
}

// Return each shape and link, with its numbers and the frames from which they show.
function findMarks({ svg, readouts, weights }) {
  const marks = new Map();
  for (const group of svg.querySelectorAll("[data-mark]")) {
    const texts = (kind) => [...group.querySelectorAll(`text[data-kind="${kind}"]`)].map((text) => [text, text.textContent]);
    const [valued, signal] = (readouts[group.dataset.mark] ?? []).map((index) => nodes[index]);
    marks.set(group.dataset.mark, {
      group, valued, signal, values: [...texts("value"), ...texts("local")], grads: texts("grad"), corrections: texts("wrong"),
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
    Object.assign(marks.get(step.link), { step, first: step.node.born, born: step.node.born, passed: step.frame });
  }
  for (const [key, index] of Object.entries(weights)) marks.get(key).target = nodes[index];
  for (const mark of marks.values()) if (mark.target) makeTarget(mark);
  return marks;
}

// Let a shape, or a weight's link, be clicked or reached by the keyboard. Its tooltip has every digit so far.
function makeTarget({ group, target, valued, signal }) {
  group.classList.add("target");
  group.addEventListener("click", () => jump(completeAt(target)));
  if (group.classList.contains("node")) {
    for (const [name, words] of Object.entries({ tabindex: 0, role: "button", "aria-label": target.name })) group.setAttribute(name, words);
    group.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      jump(completeAt(target));
    });
  }
  const title = group.querySelector("title"), heading = title?.textContent;
  if (!title || !valued) return;
  group.addEventListener("pointermove", () => {
    const known = Object.entries({ value: valueOf(valued), grad: gradOf(signal) }).filter(([, number]) => number);
    title.textContent = [heading, ...known.map(([kind, number]) => `${kind} ${exact(number)}`)].join("\n");
  });
}
// Not on the shapes themselves: Chromium makes any SVG element that listens for focus a stop for Tab.
byId("stage").addEventListener("focusin", ({ target }) => target.matches(".node:focus-visible") && camera.follow([target]));

// `secret` has the steps whose local derivative a quiz has yet to ask for.
function showPicture({ from, to, edges, secret }) {
  const wanted = frame > TURN ? (edges[0]?.input.picture ?? edges[0]?.node.picture) : to.at(-1)?.picture;
  if (onStage !== pictures[wanted ?? 0]) putOnStage(pictures[wanted ?? 0]);
  const { marks, notes, others } = onStage;
  // With one picture for a whole batch, the numbers in it may be another example's than the step's.
  const isElsewhere = pictures.length === 1 && (frame > TURN ? from : to)[0]?.home === others;
  byId("stage").classList.toggle("elsewhere", isElsewhere);
  byId("notes").textContent = isElsewhere ? `This step is not in the example that is drawn. ${notes}` : notes;
  const [givers, takers] = [from, to].map((some) => new Set(some.map((node) => node.home)));
  const lit = new Map(edges.map((edge) => [edge.link, edge]));
  const write = (text, words) => text.textContent === words || (text.textContent = words);
  for (const [key, mark] of marks) {
    const classes = mark.group.classList;
    classes.toggle("from", givers.has(key));
    classes.toggle("to", takers.has(key));
    classes.toggle("lit", lit.has(key));
    classes.toggle("blocked", frame > TURN && withheld === Infinity && Boolean(lit.get(key)?.blocked));
    classes.toggle("passed", frame > mark.passed);
    classes.toggle("later", frame < mark.first && mark.first < Infinity);
    const isBorn = frame >= (mark.valued?.born ?? mark.born), isSecret = isBorn && secret?.has(mark.step);
    for (const [text, words] of mark.values) write(text, isBorn ? words : "");
    if (isSecret) for (const [text] of mark.values) write(text, " × ?");
    for (const [text, words] of mark.corrections) write(text, frame >= (mark.signal ? completeAt(mark.signal) : mark.passed) ? words : "");
    for (const [text, words] of mark.grads) {
      const complete = mark.signal ? isComplete(mark.signal) : mark.complete <= (withheld < Infinity ? frame - 1 : frame);
      const first = mark.signal?.arrivals[0];
      const soFar = !complete && first && isTaken(first) ? `${shown(gradOf(mark.signal))}+` : "";
      write(text, complete ? words : frame < TURN ? "" : `${soFar.length < 9 ? soFar : ""}…`); // if it fits its box
      text.classList.toggle("partial", !complete);
    }
  }
  // A shared weight's box has no link to follow and no running total, so the view stays with the giver.
  const reached = to.filter((node, k) => frame <= TURN || edges[k].link || marks.get(node.home).signal);
  const watched = to.length ? [...new Set(reached.map((node) => node.home)), ...givers, ...lit.keys()].filter(Boolean) : leaves.slice(0, 6).map((leaf) => leaf.home);
  if (isElsewhere) watched.unshift(others);
  const opening = !to.length || (host && frame === TURN); // A host opens its steppers there.
  (opening ? camera.survey : camera.follow)(watched.map((key) => marks.get(key).group));
}
