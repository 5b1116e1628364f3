// The large picture, with the examples on it, and the loss curves.

const FINE = 148; // The output is interpolated to this many pixels a side before it is coloured.
const DEPTHS = Uint8Array.from({ length: 256 }, (_, lead) => 128 + 50 * Math.tanh(lead / 64)); // by 32nds of a logit

class Output {
  constructor(view) {
    Object.assign(this, { view, parts: view.parts, buffer: element("canvas") });
    const { points, sharp } = this.parts;
    sharp.onchange = () => view.repaint();
    this.parts["show-test"].onchange = () => view.repaint(true);
    points.onpointermove = (event) => {
      const i = this.pointAt(event);
      points.style.cursor = i === null ? "" : "pointer";
      view.showTip(i === null ? null : `${this.describe(i)}\nClick to step through its backward pass.`, event);
    };
    points.onpointerleave = () => view.showTip(null);
    points.onclick = (event) => {
      const i = this.pointAt(event);
      if (i !== null) view.ask({ do: "stepper", row: view.scene.points.row[i] });
    };
  }

  layOut() {
    const { scene, theme } = this.view, { spot, target, test } = scene.points, [low, high] = scene.range;
    this.size = this.parts.points.clientWidth;
    this.curveWidth = this.parts.curve.clientWidth;
    this.visible = [...spot.keys()].filter((i) => !test[i] || this.parts["show-test"].checked);
    this.radius = Math.max(2.2, Math.min(7, 50 / spot.length ** 0.5 + 0.6));
    const pen = surface(this.parts.points, this.size, this.size);
    for (const i of this.visible) {
      marker(pen, scene.classes ? target[i] : 0, ...this.place(i), this.radius);
      pen.fillStyle = css(scene.classes ? theme.ofClass(target[i]) : theme.shade((2 * target[i] - low - high) / (high - low || 1)));
      pen.strokeStyle = test[i] ? css(theme.ink) : scene.classes ? css(theme.paper) : css(theme.ink, 0.4);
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
      scene.columns.length > 2 ? "This is a slice: the other columns take their likeliest values at each spot." : "",
      spot.length < total ? `${spot.length.toLocaleString("en")} of ${total.toLocaleString("en")} rows are drawn.` : "",
    ].join(" ");
  }

  writeAxes() {
    const { scene } = this.view, choice = scene.columns.length > 2;
    // Enough to tell the ends apart, as with years.
    const digits = (k) => 2 + Math.max(0, Math.round(Math.log10(Math.abs(scene.high[k]) / (scene.high[k] - scene.low[k]))));
    this.parts.axes.classList.toggle("brief", !choice && scene.columns.join("").length < 8);
    this.parts.axes.replaceChildren(...["→", "↑"].flatMap((arrow, k) => {
      let name = element("span", {}, scene.columns[scene.axes[k]] ?? scene.target);
      if (choice) {
        name = element("select", { ariaLabel: k ? "Column up" : "Column across" }, ...scene.columns.map((text, i) => new Option(text, i)));
        name.value = scene.axes[k];
        name.onchange = () => {
          const column = Number(name.value);
          this.view.ask({ do: "axes", axes: scene.axes.includes(column) ? scene.axes.toReversed() : scene.axes.with(k, column) });
        };
      }
      const measured = k < scene.axes.length || !scene.classes;
      const range = measured ? `${figure(scene.low[k], digits(k))} to ${figure(scene.high[k], digits(k))}` : "";
      return [element("b", {}, arrow), name, element("small", {}, range)];
    }));
  }

  writeLegend() {
    const { scene, theme } = this.view;
    if (!scene.classes) {
      const ramp = element("i", { style: `background:linear-gradient(90deg,${[-1, 0, 1].map((level) => css(theme.shade(level)))})` });
      return this.parts.legend.replaceChildren(element("span", {}, `${scene.target}: ${figure(scene.range[0])}`), ramp, figure(scene.range[1]));
    }
    const entry = (name, draw) => {
      const canvas = element("canvas");
      draw(surface(canvas, 14, 14));
      return element("span", {}, canvas, name);
    };
    this.parts.legend.replaceChildren(
      ...scene.classes.map((name, k) => entry(name, (pen) => {
        marker(pen, k, 7, 7, 4.5);
        pen.fillStyle = css(theme.ofClass(k));
        pen.fill();
      })),
      ...(scene.columns.length > 2 ? [entry("wrong", (pen) => this.ring(pen, 7, 7, 5.5))] : []),
    );
  }

  ring(pen, x, y, radius) {
    marker(pen, 0, x, y, radius);
    Object.assign(pen, { strokeStyle: css(this.view.theme.ink, 0.8), lineWidth: 1 }).stroke();
  }

  place(i) {
    const [x, y] = this.view.scene.points.spot[i];
    return [x * this.size, (1 - y) * this.size];
  }

  pointAt({ offsetX, offsetY }) {
    let nearest = null, least = this.radius + 5;
    for (const i of this.visible) {
      const [x, y] = this.place(i), distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [nearest, least] = [i, distance];
    }
    return nearest;
  }

  describe(i) {
    const { points, classes, target } = this.view.scene;
    const label = classes ? `class ${classes[points.target[i]]}` : `${target} = ${figure(points.target[i], 4)}`;
    return `Row ${points.row[i]} (${points.test[i] ? "test" : "training"}), ${label}`;
  }

  paint() {
    const { scene, frame, theme, network } = this.view, pen = surface(this.parts.field, this.size, this.size);
    const unit = network.hovered?.button && network.levels(network.hovered);
    const curve = scene.axes.length === 1 && !scene.classes;
    if (this.parts.caption.hidden !== !unit) this.parts.caption.hidden = !unit;
    if (unit) write(this.parts.caption, network.hovered.name);
    if (unit) paintMap(this.buffer, scene.side, unit.map((level) => 0.7 * level), theme);
    else if (scene.classes) this.paintClasses();
    else {
      const sharp = this.parts.sharp.checked;
      const levels = enlarge(frame.outputs, scene.side).map((level) => 100 * (sharp ? Math.sign(level) : Math.max(-1.27, Math.min(1.27, level))));
      paintMap(this.buffer, FINE, Int8Array.from(levels), theme);
    }
    if (unit || !curve) pen.drawImage(this.buffer, 0, 0, this.size, this.size);
    if (!unit && scene.classes) this.traceBoundary(pen);
    if (!unit && curve) this.traceCurve(pen);
    // In a slice, the colour behind a point need not be the network's answer for it.
    if (scene.columns.length > 2) for (const i of this.visible) if (frame.wrong[i]) this.ring(pen, ...this.place(i), this.radius + 3);
    this.paintLosses();
  }

  // Each class's logits on the grid. A lone sigmoid's z is the second class's, against 0 for the first.
  logits() {
    const { scene, frame } = this.view, area = scene.side ** 2;
    if (scene.classes.length === 2) return [new Float32Array(area), frame.outputs];
    return scene.classes.map((_, k) => frame.outputs.subarray(k * area, (k + 1) * area));
  }

  // The likeliest class gives the colour, and its lead over the next gives the depth.
  paintClasses() {
    const { scene, theme } = this.view, sharp = this.parts.sharp.checked, tables = theme.classShades;
    const logits = this.logits().map((map) => enlarge(map, scene.side)), image = new ImageData(FINE, FINE);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < FINE * FINE; i++) {
      let best = 0, first = -Infinity, second = -Infinity;
      for (let k = 0; k < logits.length; k++) {
        const z = logits[k][i];
        if (z > first) { second = first; first = z; best = k; } else if (z > second) second = z;
      }
      pixels[i] = tables[best % tables.length][DEPTHS[sharp ? 255 : Math.min(255, 32 * (first - second)) | 0]];
    }
    if (this.buffer.width !== FINE) this.buffer.width = this.buffer.height = FINE;
    this.buffer.getContext("2d").putImageData(image, 0, 0);
  }

  // Marching squares: join the places on a cell's sides where the likeliest class changes.
  traceBoundary(pen) {
    const { side } = this.view.scene, logits = this.logits(), cell = this.size / (side - 1);
    const best = new Uint8Array(side * side);
    for (let k = 1; k < logits.length; k++) for (let i = 0; i < best.length; i++) if (logits[k][i] > logits[best[i]][i]) best[i] = k;
    pen.beginPath();
    for (let i = 0; i < side * (side - 1); i++) {
      if (i % side === side - 1 || (best[i] === best[i + 1] && best[i] === best[i + side] && best[i] === best[i + side + 1])) continue;
      const corners = [i, i + 1, i + side + 1, i + side], crossings = [];
      corners.forEach((a, n) => {
        const b = corners[(n + 1) % 4];
        if (best[a] === best[b]) return;
        const lead = (at) => logits[best[a]][at] - logits[best[b]][at], t = lead(a) / (lead(a) - lead(b));
        crossings.push([(a % side) * (1 - t) + (b % side) * t, Math.floor(a / side) * (1 - t) + Math.floor(b / side) * t]);
      });
      crossings.forEach(([x, y], n) => pen[n % 2 || crossings.length === 3 && n ? "lineTo" : "moveTo"](x * cell, y * cell));
    }
    Object.assign(pen, { strokeStyle: css(this.view.theme.ink, 0.65), lineWidth: 1.2 }).stroke();
  }

  traceCurve(pen) {
    const { scene, frame, theme } = this.view, [low, high] = scene.range;
    pen.beginPath();
    for (let i = 0; i < scene.side; i++) {
      const height = (low + high + frame.outputs[i] * (high - low || 1)) / 2;
      pen.lineTo((i / (scene.side - 1)) * this.size, ((scene.high[1] - height) / (scene.high[1] - scene.low[1])) * this.size);
    }
    Object.assign(pen, { strokeStyle: css(theme.ink), lineWidth: 2 }).stroke();
  }

  paintLosses() {
    const { frame, theme } = this.view, { curve } = frame, width = this.curveWidth, height = 56;
    const pen = surface(this.parts.curve, width, height);
    const top = curve.reduce((most, loss, i) => (i % 3 && loss > most ? loss : most), 1e-30);
    pen.fillStyle = css(theme.ink, 0.05);
    pen.fillRect(0, 0, width, height);
    [theme.ink, theme.tested].forEach((colour, k) => {
      pen.beginPath();
      for (let i = 0; i < curve.length; i += 3) {
        pen.lineTo(2 + ((width - 4) * curve[i]) / Math.max(frame.epoch, 10), height - 2 - ((height - 6) * curve[i + 1 + k]) / top);
      }
      pen.setLineDash(k ? [4, 3] : []);
      Object.assign(pen, { strokeStyle: css(colour), lineWidth: 1.5, lineJoin: "round" }).stroke();
    });
  }

  write() {
    const { losses, accuracy, errors } = this.view.frame;
    accuracy.forEach((right, k) => {
      write(this.parts[`loss-${k}`], losses[k] ?? "no test data");
      write(this.parts[`right-${k}`], errors[k] ? `off by ${errors[k]}` : right === null ? "" : `${Math.floor(100 * right + 1e-9)}% right`);
    });
  }
}

// Interpolate a map to FINE pixels a side.
function enlarge(map, side) {
  const large = new Float32Array(FINE * FINE), step = (side - 1) / FINE;
  for (let row = 0; row < FINE; row++) {
    const y = (row + 0.5) * step, v = y - Math.floor(y);
    for (let column = 0; column < FINE; column++) {
      const x = (column + 0.5) * step, u = x - Math.floor(x), i = Math.floor(y) * side + Math.floor(x);
      large[row * FINE + column] = (map[i] * (1 - u) + map[i + 1] * u) * (1 - v) + (map[i + side] * (1 - u) + map[i + side + 1] * u) * v;
    }
  }
  return large;
}
