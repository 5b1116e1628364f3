// The picture. Graphviz drew the end of the pass; each frame hides what is not known yet.

const camera = makeCamera(byId("stage"));
const marks = new Map();
for (const group of document.querySelectorAll("[data-mark]")) {
  const texts = (kind) => [...group.querySelectorAll(`text[data-kind="${kind}"]`)].map((text) => [text, text.textContent]);
  const [valued, signal] = (recording.readouts[group.dataset.mark] ?? []).map((index) => nodes[index]);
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
  Object.assign(marks.get(step.link), { first: step.node.born, born: step.node.born, passed: step.frame });
}
for (const [key, index] of Object.entries(recording.weights)) marks.get(key).target = nodes[index];
for (const mark of marks.values()) if (mark.target) makeTarget(mark);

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

function showPicture({ from, to, edges }) {
  const [givers, takers] = [from, to].map((some) => new Set(some.map((node) => node.home)));
  const lit = new Map(edges.map((edge) => [edge.link, edge]));
  const write = (text, words) => text.textContent === words || (text.textContent = words);
  for (const [key, mark] of marks) {
    const classes = mark.group.classList;
    classes.toggle("from", givers.has(key));
    classes.toggle("to", takers.has(key));
    classes.toggle("lit", lit.has(key));
    classes.toggle("blocked", frame > TURN && known === frame && Boolean(lit.get(key)?.blocked));
    classes.toggle("passed", frame > mark.passed);
    classes.toggle("later", frame < mark.first && mark.first < Infinity);
    for (const [text, words] of mark.values) write(text, frame >= (mark.valued?.born ?? mark.born) ? words : "");
    for (const [text, words] of mark.corrections) write(text, frame >= (mark.signal ? completeAt(mark.signal) : mark.passed) ? words : "");
    for (const [text, words] of mark.grads) {
      const complete = known >= (mark.signal ? completeAt(mark.signal) : mark.complete);
      const soFar = !complete && mark.signal?.arrivals[0]?.frame <= known ? `${shown(gradOf(mark.signal))}+` : "";
      write(text, complete ? words : frame < TURN ? "" : `${soFar.length < 9 ? soFar : ""}…`); // if it fits its box
      text.classList.toggle("partial", !complete);
    }
  }
  // A shared weight's box has no link to follow and no running total, so the view stays with the giver.
  const reached = to.filter((node, k) => frame <= TURN || edges[k].link || marks.get(node.home).signal);
  const watched = to.length ? [...new Set(reached.map((node) => node.home)), ...givers, ...lit.keys()].filter(Boolean) : leaves.slice(0, 6).map((leaf) => leaf.home);
  const opening = !to.length || (host && frame === TURN); // A host opens its steppers there.
  (opening ? camera.survey : camera.follow)(watched.map((key) => marks.get(key).group));
}
