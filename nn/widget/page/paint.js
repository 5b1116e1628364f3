// What the playground's other scripts draw with: elements, colours, markers and canvases.
// A user's text only ever goes in as text.

// A map has a *level* for each pixel, from −127 to 127. A table of shades has 256 pixels, with level 0 in the
// middle.
const FULL_LEVEL = 127;
const ZERO_SHADE = 128;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Replacing a button's text in the middle of a click would lose the click.
function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Return a function that gives the focus back to the same place among these buttons, once they are made anew.
function rememberFocus(parent) {
  const place = [...parent.querySelectorAll("button")].indexOf(parent.getRootNode().activeElement);
  return () => parent.querySelectorAll("button")[place]?.focus({ preventScroll: true });
}

function figure(number, digits = 3) {
  const rounded = Number(number.toPrecision(digits));
  const size = Math.abs(rounded);
  const needsExponent = size > 0 && (size < 1e-3 || size >= 1e7);
  const text = needsExponent ? rounded.toExponential() : String(rounded);
  return text.replaceAll("-", "−");
}

const clamp = (number, low, high) => Math.max(low, Math.min(high, number));
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;
const css = ([r, g, b], alpha = 1) => `rgb(${r} ${g} ${b} / ${alpha})`;
const mix = (from, to, share) => from.map((part, i) => part + (to[i] - part) * share);
const fromHex = (hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16));

// Return the red, green and blue of a computed colour, or grey if the page is not yet styled.
function fromComputed(text) {
  const parts = text.match(/[\d.]+/g) ?? [128, 128, 128];
  return parts.slice(0, 3).map(Number);
}

// Orange against blue, and green against purple, stay apart in the common kinds of colour blindness.
function readTheme(root, colours) {
  const style = getComputedStyle(root);
  const paper = fromComputed(style.backgroundColor);
  const ink = fromComputed(style.color);
  const dark = paper[0] < 128;
  const classes = colours.map(fromHex);
  if (dark) {
    // The two blues are lightened, to show on dark paper.
    classes[1] = fromHex("#3d9be0");
    classes[4] = fromHex("#b5e2fa");
  }
  const [minus, plus] = classes;
  const shade = (level) => mix(paper, level < 0 ? minus : plus, Math.min(1, Math.abs(level)));
  const table = (colourAt) => {
    const bytes = Array.from({ length: 256 }, (_, i) => [...colourAt((i - ZERO_SHADE) / FULL_LEVEL), 255]);
    return new Uint32Array(Uint8ClampedArray.from(bytes.flat()).buffer);
  };
  return {
    paper,
    ink,
    shade,
    shades: table(shade),
    classShades: classes.map((colour) => table((level) => mix(paper, colour, level))),
    ofClass: (k) => classes[k % classes.length],
    weights: [minus, plus],
    gradients: (dark ? ["#5ad1a0", "#b08cff"] : ["#1b9e77", "#6d3fc7"]).map(fromHex),
    tested: fromHex(dark ? "#ffa566" : "#c2410c"),
  };
}

// Setting a canvas's size is slow, even when the size stays the same.
function resizeCanvas(canvas, width, height) {
  if (canvas.width !== width) canvas.width = width;
  if (canvas.height !== height) canvas.height = height;
}

function stroke(pen, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

// Return a cleared canvas's context, in CSS pixels and as sharp as the screen.
function surface(canvas, width, height) {
  const onScreen = (size) => Math.max(1, Math.round(size * devicePixelRatio));
  resizeCanvas(canvas, onScreen(width), onScreen(height));
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return pen;
}

// Paint a square canvas from one number for each pixel, from −127 to 127.
function paintMap(canvas, side, levels, theme) {
  resizeCanvas(canvas, side, side);
  const image = new ImageData(side, side);
  const pixels = new Uint32Array(image.data.buffer);
  for (let i = 0; i < pixels.length; i++) pixels[i] = theme.shades[levels[i] + ZERO_SHADE];
  canvas.getContext("2d").putImageData(image, 0, 0);
}

// Classes differ in shape as well as in colour. null is a circle. The rest are regular polygons, each given
// as its count of corners, its rotation as a share of a full turn, and its radius against the circle's.
const SHAPES = [
  null,
  [4, 0.125, 1.25],
  [3, 0.75, 1.4],
  [4, 0, 1.3],
  [3, 0.25, 1.4],
  [5, 0.75, 1.2],
  [3, 0.5, 1.4],
];

// Trace the shape of class k, for the caller to fill or stroke.
function marker(pen, k, x, y, radius) {
  const shape = SHAPES[k % SHAPES.length];
  pen.beginPath();
  if (!shape) return pen.arc(x, y, radius, 0, 2 * Math.PI);
  const [corners, turn, size] = shape;
  for (let i = 0; i < corners; i++) {
    const angle = 2 * Math.PI * (turn + i / corners);
    pen.lineTo(x + size * radius * Math.cos(angle), y + size * radius * Math.sin(angle));
  }
  pen.closePath();
}
