// The network: a heat map in each unit, and an edge for each weight.

const LINE = 16; // pixels for a line of text
const ROOMY = 52; // pixels between layers, for their buttons to stand side by side

class Network {
  constructor(view) {
    Object.assign(this, { view, parts: view.parts, showing: "weights", edges: [], units: [] });
    const { edges, weights, gradients, editor } = this.parts;
    for (const [showing, button] of Object.entries({ weights, gradients })) {
      button.onclick = () => {
        this.showing = showing;
        for (const each of [weights, gradients]) each.ariaPressed = each === button;
        view.repaint();
      };
    }
    edges.onpointermove = (event) => this.hover(this.edgeAt(event), event);
    edges.onpointerleave = () => this.hover(null);
    edges.onclick = (event) => {
      const edge = this.edgeAt(event);
      if (edge) this.edit(event, `${edge.from.name} → ${edge.to.name}`, [["weight", edge.index]]);
    };
    view.root.addEventListener("pointerdown", (event) => (editor.hidden ||= !editor.contains(event.target)));
  }

  // Place the units and the edges. Each edge knows its weight's position among the parameters.
  layOut() {
    const { scene } = this.view, { wiring, units } = this.parts;
    // Every input and output gets a line for its name, and every unit room to be clicked.
    wiring.style.minHeight = `${Math.max(380, 76 + LINE * Math.max(scene.features.length, ...scene.sizes))}px`;
    // If the layers and the names cannot share a row with the output, they take the whole width.
    const longest = Math.min(24, Math.max(...scene.features.map(({ label }) => label.length)));
    this.view.root.classList.toggle("wide", 0.64 * this.view.root.clientWidth - 50 < 60 + 7.2 * longest + 32 * scene.sizes.length);
    const { clientWidth: width, clientHeight: height } = wiring;
    const focused = [...units.querySelectorAll("button")].indexOf(units.getRootNode().activeElement);
    const counts = [scene.features.length, ...scene.sizes], last = counts.length - 1;
    const room = (names) => Math.min(0.4 * width, (width - 42 - 32 * last) / (counts[last] > 1 ? 2 : 1), 10 + 7.2 * Math.max(...names.map((name) => name.length)));
    const outputs = counts[last] > 1 ? scene.classes : [""];
    const left = room(scene.features.map((feature) => feature.label)), right = room(outputs);
    const gap = (width - left - right - 42) / last, top = gap < ROOMY ? 72 : 48;
    Object.assign(this, { width, height, units: [], edges: [] });
    units.replaceChildren();

    let before = [], index = 0;
    counts.forEach((count, column) => {
      const pitch = Math.min(52, (height - top) / count), size = Math.min(40, (gap < ROOMY ? 0.6 : 0.45) * gap, Math.max(4, 0.84 * pitch));
      const x = Math.round(left + 21 + column * gap), first = top + (height - top - (count - 1) * pitch) / 2;
      units.append(this.heading(column, last, x, gap));
      const made = Array.from({ length: count }, (_, j) => {
        const y = first + j * pitch;
        const button = element("button", { className: column === last ? "unit last" : "unit" });
        button.style.cssText = `left:${x - size / 2}px;top:${y - size / 2}px;width:${size}px;height:${size}px;--margin:${(column ? right : left) - 5}px`;
        const unit = { x, y, size, button, column, j, on: true };
        const label = column === 0 ? scene.features[j].label : column === last ? outputs[j] : "";
        unit.name = column === last ? `output ${label}`.trim() : label || `unit ${j + 1} of layer ${column}`;
        button.ariaLabel = unit.name;
        if (label) button.append(element("span", {}, label));
        if (column === 0) this.makeInput(unit);
        else {
          const incoming = before.map((from) => ({ from, to: unit, index: index++ }));
          unit.bias = index++;
          this.edges.push(...incoming);
          const fields = [["bias", unit.bias], ...incoming.map((edge) => [`from ${edge.from.name}`, edge.index])];
          button.onclick = (event) => this.edit(event, unit.name, fields);
        }
        button.onpointerenter = (event) => this.hover(unit, event);
        button.onpointerleave = () => this.hover(null);
        units.append(button);
        return unit;
      });
      this.units.push(...made);
      before = made.filter((unit) => unit.on);
    });
    this.hidden = this.units.filter((unit) => unit.column > 0 && unit.column < last);
    this.outputs = this.units.filter((unit) => unit.column === last);
    units.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    this.image = new ImageData(scene.side, scene.side * this.units.length);
    this.atlas = element("canvas", { width: this.image.width, height: this.image.height });
    this.hovered = null;
    this.parts.tip.hidden = true;
  }

  makeInput(unit) {
    const { name, on } = this.view.scene.features[unit.j];
    unit.button.ariaPressed = unit.on = on;
    unit.button.onclick = () =>
      this.view.change(({ features }) => ({ features: features.includes(name) ? features.filter((other) => other !== name) : [...features, name] }));
  }

  heading(column, last, x, gap) {
    const { scene } = this.view, heading = element("div", { className: "column" });
    heading.style.left = `${x}px`;
    if (column === 0 || column === last) {
      heading.append(element("small", {}, column ? "Output" : "Inputs"));
      return heading;
    }
    const size = scene.sizes[column - 1], { units: most } = scene.limits;
    const button = (text, verb, by) => element("button", {
      ariaLabel: `${verb} layer ${column}`,
      disabled: size + by < 1 || size + by > most,
      onclick: () => this.view.change(({ hidden }) => ({ hidden: hidden.map((n, k) => (k === column - 1 ? Math.min(most, Math.max(1, n + by)) : n)) })),
    }, text);
    const buttons = element("span", { className: "count" }, button("−", "Remove a unit from", -1), button("+", "Add a unit to", 1));
    buttons.classList.toggle("stacked", gap < ROOMY);
    heading.append(buttons, element("small", {}, gap < ROOMY ? size : plural(size, "unit")));
    return heading;
  }

  // An input's or a hidden unit's map. For an output, null.
  levels(unit) {
    const { scene, frame } = this.view, area = scene.side ** 2;
    const [maps, k] = unit.column ? [frame.hidden, this.hidden.indexOf(unit)] : [scene.maps, unit.j];
    return k < 0 ? null : maps.subarray(k * area, (k + 1) * area);
  }

  // An output's map: a probability, or a height.
  outputLevels(k) {
    const { scene, frame } = this.view, area = scene.side ** 2, z = frame.outputs, count = this.outputs.length;
    const levels = new Int8Array(area);
    for (let i = 0; i < area; i++) {
      let total = 0;
      if (count > 1) for (let other = 0; other < count; other++) total += Math.exp(z[other * area + i] - z[k * area + i]);
      levels[i] = 127 * (count > 1 ? 1 / total : scene.classes ? Math.tanh(z[i] / 2) : Math.max(-1, Math.min(1, z[i])));
    }
    return levels;
  }

  // All on one canvas: a canvas for each unit costs the browser a layer each.
  paint() {
    const pen = surface(this.parts.edges, this.width, this.height);
    this.paintEdges(pen);
    const { scene: { side }, theme } = this.view, area = side ** 2, { atlas } = this;
    const pixels = new Uint32Array(this.image.data.buffer);
    this.units.forEach((unit, n) => {
      const known = this.levels(unit), levels = known ?? this.outputLevels(unit.j);
      const shades = known || this.outputs.length === 1 ? theme.shades : theme.classShades[unit.j % theme.classShades.length];
      for (let i = 0; i < area; i++) pixels[n * area + i] = shades[levels[i] + 128];
    });
    atlas.getContext("2d").putImageData(this.image, 0, 0);
    this.units.forEach(({ x, y, size, on }, n) => {
      pen.globalAlpha = on ? 1 : 0.25;
      pen.drawImage(atlas, 0, n * side, side, side, x - size / 2 + 1, y - size / 2 + 1, size - 2, size - 2);
    });
    pen.globalAlpha = 1;
  }

  paintEdges(pen) {
    const { frame, theme } = this.view;
    // Weights keep one scale, so that they can be seen to grow. Gradients are measured against the largest.
    const numbers = frame[this.showing], [minus, plus] = theme[this.showing];
    const largest = this.edges.reduce((most, edge) => Math.max(most, Math.abs(numbers[edge.index])), 0);
    const strength = (size) => (this.showing === "weights" ? Math.tanh(size / 2.5) : size / (largest || 1));
    const thin = Math.min(1, (120 / this.edges.length) ** 0.5);
    for (const edge of this.edges) {
      const number = numbers[edge.index], share = strength(Math.abs(number)) || 0;
      const lit = [edge, edge.from, edge.to].includes(this.hovered);
      pen.strokeStyle = css(number < 0 ? minus : plus, lit ? 1 : (0.15 + 0.7 * share) * (this.hovered ? 0.35 : 1));
      pen.lineWidth = (0.6 + 3.4 * share) * thin + (edge === this.hovered ? 1.5 : 0);
      const [x0, y0, x1, y1] = ends(edge);
      pen.beginPath();
      pen.moveTo(x0, y0);
      pen.bezierCurveTo((x0 + x1) / 2, y0, (x0 + x1) / 2, y1, x1, y1);
      pen.stroke();
    }
    this.largest = largest;
  }

  write() {
    const [minus, plus] = this.view.theme[this.showing];
    const swatch = (colour) => element("i", { style: `background:${css(colour)}` });
    this.parts["edge-key"].replaceChildren(swatch(minus), "negative", swatch(plus), `positive, up to ${figure(this.largest, 2)}`);
    if (this.hovered) this.parts.tip.textContent = this.describe(this.hovered);
    for (const field of this.parts.editor.querySelectorAll("input:not(:focus)")) field.value = this.written(field.dataset.index);
  }

  edgeAt({ offsetX: x, offsetY: y }) {
    let nearest = null, least = 6;
    for (const edge of this.edges) {
      const [x0, y0, x1, y1] = ends(edge);
      if (x < x0 || x > x1) continue;
      for (let t = 0; t <= 1; t += 1 / 64) {
        const across = 1.5 * t * (1 - t) + t ** 3, down = t * t * (3 - 2 * t);
        const distance = Math.hypot(x0 + (x1 - x0) * across - x, y0 + (y1 - y0) * down - y);
        if (distance < least) [nearest, least] = [edge, distance];
      }
    }
    return nearest;
  }

  hover(thing, event) {
    this.parts.edges.style.cursor = thing ? "pointer" : "";
    this.view.showTip(thing && this.describe(thing), event);
    if (thing === this.hovered) return;
    this.hovered = thing;
    this.view.repaint();
  }

  describe(thing) {
    const { weights, gradients } = this.view.frame;
    const numbers = (name, i) => `${name} ${figure(weights[i])}, gradient ${figure(gradients[i])}`;
    if (thing.from) return `${thing.from.name} → ${thing.to.name}\n${numbers("weight", thing.index)}`;
    return `${thing.name}\n${thing.column ? numbers("bias", thing.bias) : `Click to switch it ${thing.on ? "off" : "on"}.`}`;
  }

  written(index) {
    return Number(this.view.frame.weights[index].toPrecision(4));
  }

  edit(event, title, fields) {
    const { editor, tip } = this.parts;
    const id = Math.random(), opener = event.target;
    const close = () => {
      editor.replaceChildren();
      editor.hidden = true;
      opener.focus({ preventScroll: true });
    };
    // Leaving a field applies it, so Escape has the kernel take back all that this editor did.
    editor.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== "Escape") return;
      event.preventDefault();
      event.stopPropagation();
      if (event.key === "Enter" && !Number.isFinite(event.target.valueAsNumber)) return event.target.select();
      event.target.blur();
      if (event.key === "Escape") this.view.ask({ do: "cancel", editor: id });
      close();
    };
    editor.replaceChildren(element("b", {}, title), ...fields.map(([name, index]) => {
      const field = element("input", { type: "number", step: "any", value: this.written(index) });
      field.dataset.index = index;
      field.onchange = () => Number.isFinite(field.valueAsNumber) && this.view.ask({ do: "edit", index, number: field.valueAsNumber, editor: id });
      return element("label", {}, name, field);
    }), element("small", {}, "Enter applies, and Escape cancels."));
    tip.hidden = true;
    this.view.float(editor, event, this.parts.wiring.getBoundingClientRect().right); // clear of the picture that it changes
    editor.querySelector("input").focus({ preventScroll: true });
    editor.querySelector("input").select();
  }
}

const ends = ({ from, to }) => [from.x + from.size / 2, from.y, to.x - to.size / 2, to.y];
