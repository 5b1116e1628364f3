// The network's output, as main.js shows it: the large picture with the examples on it, and the loss curves.
// The kernel sends the output on a coarse grid, `scene.side` points a side. An example's `spot` runs from 0
// to 1.

const FINE = 148; // The output is interpolated to this many pixels a side before it is coloured.
const CURVE_HEIGHT = 56; // pixels

// A class's *lead* is how far its logit is above the next highest, counted in steps from 0 to 255.
const STEPS_PER_LOGIT = 32;
// The shade for each lead is tanh(logits / 2). It stops at level 50 of 127, so that the examples show on it.
const DEPTHS = Uint8Array.from({ length: 256 }, (_, lead) => ZERO_SHADE + 50 * Math.tanh(lead / 64));

function accuracyText(right, error) {
  if (error) return `off by ${error}`;
  if (right === null) return "";
  // Round down, so that 100% means every one. The addition keeps 0.29 from showing as 28%.
  return `${Math.floor(100 * right + 1e-9)}% right`;
}

class Output {
  constructor(view) {
    this.view = view;
    this.parts = view.parts;
    this.buffer = element("canvas");
    const { points, sharp } = this.parts;
    sharp.onchange = () => view.repaint();
    this.parts["show-test"].onchange = () => view.repaint(true);
    points.onpointermove = (event) => {
      const i = this.pointAt(event);
      points.style.cursor = i === null ? "" : "pointer";
      view.showTip(
        i === null ? null : `${this.describe(i)}\nClick to step through its backward pass.`,
        event,
      );
    };
    points.onpointerleave = () => view.showTip(null);
    points.onclick = (event) => {
      const i = this.pointAt(event);
      if (i !== null) view.ask({ do: "stepper", row: view.scene.points.row[i] });
    };
  }

  layOut() {
    const { scene, theme } = this.view;
    const { spot, target, test } = scene.points;
    const [low, high] = scene.range;
    this.size = this.parts.points.clientWidth;
    this.curveWidth = this.parts.curve.clientWidth;
    this.visible = [...spot.keys()].filter((i) => !test[i] || this.parts["show-test"].checked);
    this.radius = clamp(50 / Math.sqrt(spot.length) + 0.6, 2.2, 7); // The more examples, the smaller each.
    const outline = scene.classes ? css(theme.paper) : css(theme.ink, 0.4);
    const colourOf = (y) =>
      scene.classes ? theme.ofClass(y) : theme.shade((2 * y - low - high) / (high - low || 1));
    const pen = surface(this.parts.points, this.size, this.size);
    for (const i of this.visible) {
      marker(pen, scene.classes ? target[i] : 0, ...this.place(i), this.radius);
      pen.fillStyle = css(colourOf(target[i]));
      pen.strokeStyle = test[i] ? css(theme.ink) : outline;
      pen.lineWidth = test[i] ? 1.5 : 0.8;
      pen.fill();
      pen.stroke();
    }
    this.parts.sharp.parentNode.hidden = scene.axes.length === 1 && !scene.classes;
    this.parts["show-test"].parentNode.hidden = !scene.counts[1];
    this.writeAxes();
    this.writeLegend();
    const total = scene.counts[0] + scene.counts[1];
    this.parts.hint.textContent = [
      scene.classes ? "" : `“Off by” is the mean error, in the units of ${scene.target}.`,
      scene.columns.length > 2
        ? "This is a slice: the other columns take their likeliest values at each spot."
        : "",
      spot.length < total
        ? `${spot.length.toLocaleString("en")} of ${total.toLocaleString("en")} rows are drawn.`
        : "",
    ].join(" ");
  }

  // Return a menu of the columns, for the axis across (0) or up (1).
  axisMenu(k) {
    const { columns, axes } = this.view.scene;
    const options = columns.map((text, i) => new Option(text, i));
    const menu = element("select", { ariaLabel: k ? "Column up" : "Column across" }, ...options);
    menu.value = axes[k];
    menu.onchange = () => {
      const column = Number(menu.value);
      // Choosing the other axis's column swaps the two.
      this.view.ask({ do: "axes", axes: axes.includes(column) ? axes.toReversed() : axes.with(k, column) });
    };
    return menu;
  }

  axisRange(k) {
    const { axes, classes, low, high } = this.view.scene;
    if (k >= axes.length && classes) return ""; // With one column and classes, height measures nothing.
    // Give enough digits to tell the ends apart, as with years.
    const sharedDigits = Math.round(Math.log10(Math.abs(high[k]) / (high[k] - low[k])));
    const digits = 2 + Math.max(0, sharedDigits);
    return `${figure(low[k], digits)} to ${figure(high[k], digits)}`;
  }

  writeAxes() {
    const { columns, axes, target } = this.view.scene;
    const hasChoice = columns.length > 2;
    this.parts.axes.classList.toggle("brief", !hasChoice && columns.join("").length < 8);
    this.parts.axes.replaceChildren();
    for (const [k, arrow] of ["→", "↑"].entries()) {
      const name = hasChoice ? this.axisMenu(k) : element("span", {}, columns[axes[k]] ?? target);
      this.parts.axes.append(element("b", {}, arrow), name, element("small", {}, this.axisRange(k)));
    }
  }

  writeLegend() {
    const { scene, theme } = this.view;
    if (!scene.classes) {
      const colours = [-1, 0, 1].map((level) => css(theme.shade(level)));
      const ramp = element("i", { style: `background:linear-gradient(90deg,${colours})` });
      const [low, high] = scene.range;
      this.parts.legend.replaceChildren(
        element("span", {}, `${scene.target}: ${figure(low)}`),
        ramp,
        figure(high),
      );
      return;
    }
    const entry = (name, draw) => {
      const canvas = element("canvas");
      draw(surface(canvas, 14, 14));
      return element("span", {}, canvas, name);
    };
    this.parts.legend.replaceChildren(
      ...scene.classes.map((name, k) =>
        entry(name, (pen) => {
          marker(pen, k, 7, 7, 4.5);
          pen.fillStyle = css(theme.ofClass(k));
          pen.fill();
        }),
      ),
    );
    if (scene.columns.length > 2)
      this.parts.legend.append(entry("wrong", (pen) => this.ring(pen, 7, 7, 5.5)));
  }

  ring(pen, x, y, radius) {
    marker(pen, 0, x, y, radius);
    stroke(pen, css(this.view.theme.ink, 0.8), 1);
  }

  place(i) {
    const [x, y] = this.view.scene.points.spot[i];
    return [x * this.size, (1 - y) * this.size];
  }

  pointAt({ offsetX, offsetY }) {
    let nearest = null;
    let least = this.radius + 5;
    for (const i of this.visible) {
      const [x, y] = this.place(i);
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) {
        nearest = i;
        least = distance;
      }
    }
    return nearest;
  }

  describe(i) {
    const { points, classes, target } = this.view.scene;
    const label = classes
      ? `class ${classes[points.target[i]]}`
      : `${target} = ${figure(points.target[i], 4)}`;
    return `Row ${points.row[i]} (${points.test[i] ? "test" : "training"}), ${label}`;
  }

  paint() {
    const { scene, frame, theme, network } = this.view;
    const pen = surface(this.parts.field, this.size, this.size);
    // While the pointer is on an input or a hidden unit, that unit's map takes the output's place.
    const unitMap = network.hovered?.button && network.levels(network.hovered);
    if (this.parts.caption.hidden !== !unitMap) this.parts.caption.hidden = !unitMap;
    if (unitMap) {
      write(this.parts.caption, network.hovered.name);
      const paler = unitMap.map((level) => 0.7 * level);
      paintMap(this.buffer, scene.side, paler, theme);
      pen.drawImage(this.buffer, 0, 0, this.size, this.size);
    } else if (scene.classes) {
      this.paintClasses();
      pen.drawImage(this.buffer, 0, 0, this.size, this.size);
      this.traceBoundary(pen);
    } else if (scene.axes.length === 1) {
      this.traceCurve(pen);
    } else {
      this.paintHeights();
      pen.drawImage(this.buffer, 0, 0, this.size, this.size);
    }
    // In a slice, the colour behind a point need not be the network's answer for it.
    if (scene.columns.length > 2) {
      for (const i of this.visible) {
        if (frame.wrong[i]) this.ring(pen, ...this.place(i), this.radius + 3);
      }
    }
    this.paintLosses();
  }

  // The targets run from −1 to 1, which get the levels ±100. An output beyond them is deeper still.
  paintHeights() {
    const { scene, frame, theme } = this.view;
    let heights = enlarge(frame.outputs, scene.side);
    if (this.parts.sharp.checked) heights = heights.map(Math.sign);
    const levels = heights.map((height) => clamp(100 * height, -FULL_LEVEL, FULL_LEVEL));
    paintMap(this.buffer, FINE, Int8Array.from(levels), theme);
  }

  // Each class's logits on the grid. A lone sigmoid's z is the second class's, against 0 for the first.
  logits() {
    const { scene, frame } = this.view;
    const area = scene.side ** 2;
    if (scene.classes.length === 2) return [new Float32Array(area), frame.outputs];
    return scene.classes.map((_, k) => frame.outputs.subarray(k * area, (k + 1) * area));
  }

  // The likeliest class gives the colour, and its lead over the next gives the depth.
  paintClasses() {
    const { scene, theme } = this.view;
    const sharp = this.parts.sharp.checked;
    const tables = theme.classShades;
    const logits = this.logits().map((map) => enlarge(map, scene.side));
    const image = new ImageData(FINE, FINE);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < FINE * FINE; i++) {
      let best = 0;
      let first = -Infinity;
      let second = -Infinity;
      for (let k = 0; k < logits.length; k++) {
        const z = logits[k][i];
        if (z > first) {
          second = first;
          first = z;
          best = k;
        } else if (z > second) second = z;
      }
      const lead = sharp ? 255 : Math.min(255, STEPS_PER_LOGIT * (first - second));
      pixels[i] = tables[best % tables.length][DEPTHS[lead | 0]]; // | 0 rounds down, and takes NaN to 0.
    }
    resizeCanvas(this.buffer, FINE, FINE);
    this.buffer.getContext("2d").putImageData(image, 0, 0);
  }

  // Marching squares: join the places on a cell's sides where the likeliest class changes.
  traceBoundary(pen) {
    const { side } = this.view.scene;
    const logits = this.logits();
    const cell = this.size / (side - 1);
    const best = new Uint8Array(side * side);
    for (let k = 1; k < logits.length; k++) {
      for (let i = 0; i < best.length; i++) {
        if (logits[k][i] > logits[best[i]][i]) best[i] = k;
      }
    }

    // Return the place between two grid points at which their classes tie.
    function crossing(a, b) {
      const lead = (at) => logits[best[a]][at] - logits[best[b]][at];
      const t = lead(a) / (lead(a) - lead(b));
      const column = (a % side) * (1 - t) + (b % side) * t;
      const row = Math.floor(a / side) * (1 - t) + Math.floor(b / side) * t;
      return [column * cell, row * cell];
    }

    pen.beginPath();
    for (let i = 0; i < side * (side - 1); i++) {
      if (i % side === side - 1) continue; // No cell begins in the last column.
      if (best[i] === best[i + 1] && best[i] === best[i + side] && best[i] === best[i + side + 1]) continue;
      const corners = [i, i + 1, i + side + 1, i + side];
      const crossings = [];
      for (const [n, corner] of corners.entries()) {
        const next = corners[(n + 1) % 4];
        if (best[corner] !== best[next]) crossings.push(crossing(corner, next));
      }
      // Four crossings make two lines. Three, where three classes meet, make one bent line.
      for (const [n, [x, y]] of crossings.entries()) {
        const startsLine = n === 0 || (n === 2 && crossings.length === 4);
        if (startsLine) pen.moveTo(x, y);
        else pen.lineTo(x, y);
      }
    }
    stroke(pen, css(this.view.theme.ink, 0.65), 1.2);
  }

  traceCurve(pen) {
    const { scene, frame, theme } = this.view;
    const [low, high] = scene.range;
    pen.beginPath();
    for (let i = 0; i < scene.side; i++) {
      const height = (low + high + frame.outputs[i] * (high - low || 1)) / 2;
      const across = i / (scene.side - 1);
      const down = (scene.high[1] - height) / (scene.high[1] - scene.low[1]);
      pen.lineTo(across * this.size, down * this.size);
    }
    stroke(pen, css(theme.ink), 2);
  }

  // `frame.curve` is a run of triples: an epoch, the training loss and the test loss.
  paintLosses() {
    const { frame, theme } = this.view;
    const { curve } = frame;
    const width = this.curveWidth;
    const height = CURVE_HEIGHT;
    const pen = surface(this.parts.curve, width, height);
    const top = curve.reduce((most, loss, i) => (i % 3 && loss > most ? loss : most), 1e-30);
    pen.fillStyle = css(theme.ink, 0.05);
    pen.fillRect(0, 0, width, height);
    [theme.ink, theme.tested].forEach((colour, k) => {
      pen.beginPath();
      for (let i = 0; i < curve.length; i += 3) {
        const across = curve[i] / Math.max(frame.epoch, 10);
        const up = curve[i + 1 + k] / top;
        pen.lineTo(2 + (width - 4) * across, height - 2 - (height - 6) * up);
      }
      pen.setLineDash(k ? [4, 3] : []);
      pen.lineJoin = "round";
      stroke(pen, css(colour), 1.5);
    });
  }

  write() {
    const { losses, accuracy, errors } = this.view.frame;
    accuracy.forEach((right, k) => {
      write(this.parts[`loss-${k}`], losses[k] ?? "no test data");
      write(this.parts[`right-${k}`], accuracyText(right, errors[k]));
    });
  }
}

// Interpolate a map to FINE pixels a side. A pixel lies u across and v down in the cell that begins at i.
function enlarge(map, side) {
  const large = new Float32Array(FINE * FINE);
  const step = (side - 1) / FINE;
  for (let row = 0; row < FINE; row++) {
    const y = (row + 0.5) * step;
    const v = y - Math.floor(y);
    for (let column = 0; column < FINE; column++) {
      const x = (column + 0.5) * step;
      const u = x - Math.floor(x);
      const i = Math.floor(y) * side + Math.floor(x);
      const above = map[i] * (1 - u) + map[i + 1] * u;
      const below = map[i + side] * (1 - u) + map[i + side + 1] * u;
      large[row * FINE + column] = above * (1 - v) + below * v;
    }
  }
  return large;
}
