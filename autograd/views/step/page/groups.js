// What a frame says when it takes several nodes or edges at once: a line for each. story.js calls on this.

const LINES = 60; // the most that are listed

function lines(items, toCells) {
  const list = element("div", "lines");
  for (const item of items.slice(0, LINES)) list.append(element("p", "", ...toCells(item)));
  if (items.length > LINES) list.append(element("p", "", `and ${items.length - LINES} more`));
  return list;
}

function nodeCells(node) {
  return [`${node.name} = ${node.formula} = ${node.numbers} = `, boldNumber("value", node.value)];
}

function edgeCells(step) {
  const product = [boldNumber("grad", step.upstream), " × ", boldNumber("local", step.local)];
  const contribution = boldNumber("", step.contribution);
  const outcome = step.blocked ? [" → ", contribution, ", blocked"] : [" = ", contribution];
  const total = step.before === "0" ? "" : ` (sum\u00a0${shown(step.after)})`;
  return [`${slope(root, step.input)} += `, ...product, ...outcome, total];
}

function tellNodes({ nodes: members, layer }) {
  let why = "Each node also notes its local derivative for each input. The backward pass will need them.";
  if (failure?.frame === frame) why = `${failure.report} So backward() would raise an error.`;
  return {
    counter: `Forward ${frame} of ${forwards.length}`,
    headline: layer ? `Compute layer ${layer}.` : `Compute ${called(members.at(-1))}.`,
    tiles: [lines(members, nodeCells)],
    why,
  };
}

function tellEdges(edges) {
  const { nodes: members, layer } = forwards[edges[0].node.born - 1];
  const inputs = edges.map((step) => step.input);
  const receivers = inputs.filter((input) => input.born !== members[0].born); // those outside the group
  const remark = edges.find((step) => step.remark)?.remark;
  return {
    counter: `Backward ${frame - TURN} of ${backwards.length}`,
    headline: layer
      ? `Layer ${layer} passes its gradients back.`
      : `${called(members.at(-1))} passes its gradient back to ${listed(receivers)}.`,
    tiles: [lines(edges, edgeCells)],
    why: remark ? withFailure(remark) : "Each line is one edge. It adds upstream × local to a gradient.",
  };
}
