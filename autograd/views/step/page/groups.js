// What a frame says when it takes several nodes or edges at once: a line for each.

const LINES = 60; // the most that are listed

function lines(items, toCells) {
  const more = items.length > LINES ? [element("p", "", `and ${items.length - LINES} more`)] : [];
  return [element("div", "lines", ...items.slice(0, LINES).map((item) => element("p", "", ...toCells(item))), ...more)];
}

const numberSpan = (kind, number) => Object.assign(element("b", kind, shown(number)), { title: exact(number) });

function tellNodes({ nodes: some, layer }) {
  return [`Forward ${frame} of ${forwards.length}`, `Compute ${layer ? `layer ${layer}` : called(some.at(-1))}.`,
    lines(some, (node) => [`${node.name} = ${node.formula} = ${node.numbers} = `, numberSpan("value", node.value)]),
    failure?.frame === frame ? `${failure.report} So backward() would raise an error.`
      : "Each node also notes its local derivative for each input. The backward pass will need them."];
}

function tellEdges(edges) {
  const { nodes: some, layer } = forwards[edges[0].node.born - 1];
  const receivers = edges.map((step) => step.input).filter((input) => input.born !== some[0].born);
  const remark = edges.find((step) => step.remark)?.remark;
  return [`Backward ${frame - TURN} of ${backwards.length}`,
    layer ? `Layer ${layer} passes its gradients back.` : `${called(some.at(-1))} passes its gradient back to ${listed(receivers)}.`,
    lines(edges, (step) => [
      `${slope(root, step.input)} += `, numberSpan("grad", step.upstream), " × ", numberSpan("local", step.local),
      step.blocked ? " → " : " = ", numberSpan("", step.contribution),
      step.blocked ? ", blocked" : "", step.before === "0" ? "" : ` (sum\u00a0${shown(step.after)})`,
    ]),
    remark ? `${remark} ${failure?.report ?? ""}` : "Each line is one edge. It adds upstream × local to a gradient."];
}
