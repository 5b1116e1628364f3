// The list of nodes in topological order, root first, beside the picture.
// A long list has elements only for the rows around the action, and each frame gives those rows their nodes.

const ROWS = 150;
const LONG_NAME = 9; // A name of more characters has a line to itself.

function makeRow() {
  const cells = ["", "name", "value", "grad", "status"].map((kind) => element("span", kind));
  const row = element("button", "row", ...cells);
  row.addEventListener("click", () => {
    const node = row.node;
    jump(completeAt(node));
    rows.find((other) => other.node === node)?.focus({ preventScroll: true }); // The rows may have moved on.
  });
  return row;
}

const rows = nodes.slice(0, ROWS).map(makeRow);
byId("order").append(...rows);

function fillRow(row, node) {
  const [symbol, status] = statusOf(node);
  const cells = [symbol, node.name, shown(knownValue(node)), shown(knownGrad(node)), status];
  for (const [k, words] of cells.entries()) write(row.children[k], words);
  const heading = node.formula ? `${node.name} = ${node.formula}` : node.name;
  row.title = [heading, ...exactLines(node, node), status].filter(Boolean).join("\n");
  row.classList.toggle("long", node.name.length > LONG_NAME);
  row.node = node;
}

// Scroll as little as shows `row`, and also the `other` row below it if there is room for both.
function scrollToRows(row, other) {
  const list = byId("order");
  const bothFit = other.offsetTop - row.offsetTop + 2 * row.offsetHeight < list.clientHeight;
  const lowest = bothFit ? other : row;
  const least = lowest.offsetTop + 1.5 * row.offsetHeight - list.clientHeight;
  const most = row.offsetTop - (bothFit ? row.offsetHeight / 2 : 0);
  list.scrollTop = Math.min(Math.max(list.scrollTop, least), most);
}

function showOrder({ from, to }) {
  const atWork = (frame > TURN ? from[0] : to[0]) ?? leaves.at(-1);
  // The index of the node in the first row. It puts the node at work midway, unless an end is too near.
  const topIndex = Math.min(nodes.length - 1, Math.max(atWork.index + ROWS / 2, ROWS - 1));
  const givers = new Set(from);
  const takers = new Set(to);
  for (const [k, row] of rows.entries()) {
    fillRow(row, nodes[topIndex - k]);
    row.classList.toggle("from", givers.has(row.node));
    row.classList.toggle("to", takers.has(row.node));
  }
  const row = rows[topIndex - atWork.index];
  scrollToRows(row, rows[topIndex - to[0]?.index] ?? row);
}
