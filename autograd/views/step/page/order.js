// The list of nodes in order. Of a long one, only the rows around the action exist.

const ROWS = 150;
const rows = nodes.slice(0, ROWS).map(() => {
  const row = element("button", "row", ...["", "name", "value", "grad", "status"].map((name) => element("span", name)));
  row.addEventListener("click", () => {
    const node = row.node;
    jump(completeAt(node));
    rows.find((other) => other.node === node)?.focus({ preventScroll: true }); // The rows may have moved on.
  });
  return row;
});
byId("order").append(...rows);

function showOrder({ from, to }) {
  const focus = (frame > TURN ? from[0] : to[0]) ?? leaves.at(-1);
  const top = Math.min(nodes.length - 1, Math.max(focus.index + ROWS / 2, ROWS - 1));
  const [givers, takers] = [new Set(from), new Set(to)];
  rows.forEach((row, k) => {
    const node = (row.node = nodes[top - k]);
    const [symbol, status] = statusOf(node), [value, grad] = [valueOf(node), gradOf(node)];
    [symbol, node.name, shown(value), shown(grad), status].forEach((words, i) => {
      if (row.children[i].textContent !== words) row.children[i].textContent = words;
    });
    const heading = node.formula ? `${node.name} = ${node.formula}` : node.name;
    row.title = [heading, value && `value ${exact(value)}`, grad && `grad ${exact(grad)}`, status].filter(Boolean).join("\n");
    row.classList.toggle("long", node.name.length > 9);
    row.classList.toggle("from", givers.has(node));
    row.classList.toggle("to", takers.has(node));
  });
  const list = byId("order"), row = rows[top - focus.index], other = rows[top - to[0]?.index] ?? row;
  const both = other.offsetTop - row.offsetTop + 2 * row.offsetHeight < list.clientHeight;
  const bottom = (both ? other : row).offsetTop + 1.5 * row.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(Math.max(list.scrollTop, bottom), row.offsetTop - (both ? row.offsetHeight / 2 : 0));
}
