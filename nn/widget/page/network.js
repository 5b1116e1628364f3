// The network, as main.js shows it: a heat map in each unit, and an edge for each weight.
// One canvas has the edges and the maps. A button lies over each unit, for the pointer and the keyboard.

// These are in pixels.
const LINE = 16; // a line of text
const LETTER = 7.2; // the width of a letter in a name
const LARGEST_UNIT = 40;
const END_ROOM = 21; // from the middle of an input or an output to its name
const LEAST_GAP = 32; // between layers
const ROOMY = 52; // between layers, for their buttons to stand side by side
const LARGEST_PITCH = 52; // between the units of a layer
const EDGE_REACH = 6; // how near the pointer must come to an edge

const longest = (names) => Math.max(...names.map((name) => name.length));
const ends = ({ from, to }) => [from.x + from.size / 2, from.y, to.x - to.size / 2, to.y];

class Network {
  constructor(view) {
    this.view = view;
    this.parts = view.parts;
    this.showing = "weights"; // or "gradients"
    this.edges = [];
    this.units = [];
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
    view.root.addEventListener("pointerdown", (event) => {
      if (!editor.contains(event.target)) editor.hidden = true;
    });
  }

  // Give the network the room that it needs, and note how much it got.
  claimRoom(inputNames) {
    const { scene, root } = this.view;
    const { wiring } = this.parts;
    // Every input and output gets a line for its name, and every unit room to be clicked. The 76 pixels are
    // for the headings above them.
    const tallest = Math.max(inputNames.length, ...scene.sizes);
    wiring.style.minHeight = `${Math.max(380, 76 + LINE * tallest)}px`;
    // If the layers and the names cannot share a row with the output, they take the whole width.
    // These are estimates: page.css gives the output about a third, and a name counts for 24 letters at most.
    const besideOutput = 0.64 * root.clientWidth - 50;
    const needed = 60 + LETTER * Math.min(24, longest(inputNames)) + LEAST_GAP * scene.sizes.length;
    root.classList.toggle("wide", besideOutput < needed);
    this.width = wiring.clientWidth;
    this.height = wiring.clientHeight;
  }

  // Place the units and the edges. Column 0 has the inputs, and column `last` the outputs.
  layOut() {
    const { scene } = this.view;
    const { units } = this.parts;
    const counts = [scene.features.length, ...scene.sizes];
    const last = counts.length - 1;
    const inputNames = scene.features.map((feature) => feature.label);
    const outputNames = counts[last] > 1 ? scene.classes : [""];
    this.claimRoom(inputNames);
    const { width, height } = this;

    // The names take what they need at each side, up to a limit, and the layers share the rest.
    const sidesWithNames = counts[last] > 1 ? 2 : 1;
    const spare = (width - 2 * END_ROOM - LEAST_GAP * last) / sidesWithNames;
    const roomFor = (names) => Math.min(0.4 * width, spare, 10 + LETTER * longest(names));
    const left = roomFor(inputNames);
    const right = roomFor(outputNames);
    const gap = (width - left - right - 2 * END_ROOM) / last;
    const top = gap < ROOMY ? 72 : 48; // for the headings, whose buttons may be stacked
    const widest = Math.min(LARGEST_UNIT, (gap < ROOMY ? 0.6 : 0.45) * gap);

    const refocus = rememberFocus(units);
    units.replaceChildren();
    this.units = [];
    this.edges = [];
    for (const [column, count] of counts.entries()) {
      const pitch = Math.min(LARGEST_PITCH, (height - top) / count);
      const size = Math.min(widest, Math.max(4, 0.84 * pitch));
      const x = Math.round(left + END_ROOM + column * gap);
      const firstY = top + (height - top - (count - 1) * pitch) / 2;
      units.append(this.heading(column, last, x, gap));
      for (let j = 0; j < count; j++) {
        const unit = { x, y: firstY + j * pitch, size, column, j, on: true };
        if (column === 0) {
          this.addUnit(unit, inputNames[j], inputNames[j], left);
          this.makeInput(unit);
        } else if (column === last) {
          this.addUnit(unit, `output ${outputNames[j]}`.trim(), outputNames[j], right);
          unit.button.classList.add("last");
        } else {
          this.addUnit(unit, `unit ${j + 1} of layer ${column}`, "", right);
        }
      }
    }
    this.connect();
    this.hidden = this.units.filter((unit) => unit.column > 0 && unit.column < last);
    this.outputs = this.units.filter((unit) => unit.column === last);
    refocus();
    // Every unit's map is painted into this one tall image.
    this.image = new ImageData(scene.side, scene.side * this.units.length);
    this.atlas = element("canvas", { width: this.image.width, height: this.image.height });
    this.hovered = null;
    this.parts.tip.hidden = true;
  }

  // `name` is for tips and screen readers. `label` is written beside the unit, in `room` pixels.
  addUnit(unit, name, label, room) {
    const { x, y, size } = unit;
    const button = element("button", { className: "unit", ariaLabel: name });
    button.style.left = `${x - size / 2}px`;
    button.style.top = `${y - size / 2}px`;
    button.style.width = `${size}px`;
    button.style.height = `${size}px`;
    button.style.setProperty("--margin", `${room - 5}px`);
    if (label) button.append(element("span", {}, label));
    button.onpointerenter = (event) => this.hover(unit, event);
    button.onpointerleave = () => this.hover(null);
    unit.name = name;
    unit.button = button;
    this.units.push(unit);
    this.parts.units.append(button);
  }

  // Make the edges. The model's parameters come unit by unit, the weights and then the bias, and so do these.
  connect() {
    let index = 0;
    for (const unit of this.units.filter(({ column }) => column > 0)) {
      const sources = this.units.filter(({ column, on }) => column === unit.column - 1 && on);
      const incoming = sources.map((from, k) => ({ from, to: unit, index: index + k }));
      unit.bias = index + incoming.length;
      index = unit.bias + 1;
      this.edges.push(...incoming);
      const weights = incoming.map((edge) => [`from ${edge.from.name}`, edge.index]);
      unit.button.onclick = (event) => this.edit(event, unit.name, [["bias", unit.bias], ...weights]);
    }
  }

  // A click switches an input on or off.
  makeInput(unit) {
    const { name, on } = this.view.scene.features[unit.j];
    unit.on = on;
    unit.button.ariaPressed = on;
    function toggled({ features }) {
      const others = features.filter((other) => other !== name);
      return { features: features.includes(name) ? others : [...others, name] };
    }
    unit.button.onclick = () => this.view.change(toggled);
  }

  heading(column, last, x, gap) {
    const { scene } = this.view;
    const heading = element("div", { className: "column" });
    heading.style.left = `${x}px`;
    if (column === 0 || column === last) {
      heading.append(element("small", {}, column ? "Output" : "Inputs"));
      return heading;
    }
    const size = scene.sizes[column - 1];
    const { units: most } = scene.limits;
    const resize = (by) =>
      this.view.change(({ hidden }) => ({
        hidden: hidden.map((count, k) => (k === column - 1 ? clamp(count + by, 1, most) : count)),
      }));
    function button(text, verb, by) {
      const disabled = size + by < 1 || size + by > most;
      return element(
        "button",
        { ariaLabel: `${verb} layer ${column}`, disabled, onclick: () => resize(by) },
        text,
      );
    }
    const buttons = element(
      "span",
      { className: "count" },
      button("−", "Remove a unit from", -1),
      button("+", "Add a unit to", 1),
    );
    buttons.classList.toggle("stacked", gap < ROOMY);
    heading.append(buttons, element("small", {}, gap < ROOMY ? size : plural(size, "unit")));
    return heading;
  }

  // An input's or a hidden unit's map. For an output, null.
  levels(unit) {
    const { scene, frame } = this.view;
    const area = scene.side ** 2;
    const maps = unit.column ? frame.hidden : scene.maps;
    const k = unit.column ? this.hidden.indexOf(unit) : unit.j;
    return k < 0 ? null : maps.subarray(k * area, (k + 1) * area);
  }

  // An output's map: a probability, or a height.
  outputLevels(k) {
    const { scene, frame } = this.view;
    const area = scene.side ** 2;
    const z = frame.outputs;
    const count = this.outputs.length;
    function softmax(i) {
      let total = 0;
      for (let other = 0; other < count; other++) total += Math.exp(z[other * area + i] - z[k * area + i]);
      return 1 / total;
    }
    const levels = new Int8Array(area);
    for (let i = 0; i < area; i++) {
      if (count > 1) levels[i] = FULL_LEVEL * softmax(i);
      else if (scene.classes)
        levels[i] = FULL_LEVEL * Math.tanh(z[i] / 2); // a sigmoid, stretched to run from −1 to 1
      else levels[i] = FULL_LEVEL * clamp(z[i], -1, 1);
    }
    return levels;
  }

  // All on one canvas: a canvas for each unit costs the browser a layer each.
  paint() {
    const pen = surface(this.parts.edges, this.width, this.height);
    this.paintEdges(pen);
    const { side } = this.view.scene;
    const { theme } = this.view;
    const area = side ** 2;
    const { atlas } = this;
    const pixels = new Uint32Array(this.image.data.buffer);
    this.units.forEach((unit, n) => {
      const known = this.levels(unit);
      const levels = known ?? this.outputLevels(unit.j);
      const shades =
        known || this.outputs.length === 1
          ? theme.shades
          : theme.classShades[unit.j % theme.classShades.length];
      for (let i = 0; i < area; i++) pixels[n * area + i] = shades[levels[i] + ZERO_SHADE];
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
    const numbers = frame[this.showing];
    const [minus, plus] = theme[this.showing];
    const largest = this.edges.reduce((most, edge) => Math.max(most, Math.abs(numbers[edge.index])), 0);
    const strength = (size) => (this.showing === "weights" ? Math.tanh(size / 2.5) : size / (largest || 1));
    const thin = Math.min(1, (120 / this.edges.length) ** 0.5); // Past 120 edges, all are drawn thinner.
    const fade = this.hovered ? 0.35 : 1; // for those that the pointer is not on
    for (const edge of this.edges) {
      const number = numbers[edge.index];
      const share = strength(Math.abs(number)) || 0;
      const lit = [edge, edge.from, edge.to].includes(this.hovered);
      pen.strokeStyle = css(number < 0 ? minus : plus, lit ? 1 : (0.15 + 0.7 * share) * fade);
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
    this.parts["edge-key"].replaceChildren(
      swatch(minus),
      "negative",
      swatch(plus),
      `positive, up to ${figure(this.largest, 2)}`,
    );
    if (this.hovered) this.parts.tip.textContent = this.describe(this.hovered);
    for (const field of this.parts.editor.querySelectorAll("input:not(:focus)"))
      field.value = this.written(field.dataset.index);
  }

  edgeAt({ offsetX: x, offsetY: y }) {
    let nearest = null;
    let least = EDGE_REACH;
    for (const edge of this.edges) {
      const [x0, y0, x1, y1] = ends(edge);
      if (x < x0 || x > x1) continue;
      // Walk along the Bézier curve that paintEdges draws.
      for (let t = 0; t <= 1; t += 1 / 64) {
        const across = 1.5 * t * (1 - t) + t ** 3;
        const down = t * t * (3 - 2 * t);
        const distance = Math.hypot(x0 + (x1 - x0) * across - x, y0 + (y1 - y0) * down - y);
        if (distance < least) {
          nearest = edge;
          least = distance;
        }
      }
    }
    return nearest;
  }

  // `thing` is an edge, a unit or null.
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
    if (thing.column) return `${thing.name}\n${numbers("bias", thing.bias)}`;
    return `${thing.name}\nClick to switch it ${thing.on ? "off" : "on"}.`;
  }

  written(index) {
    return Number(this.view.frame.weights[index].toPrecision(4));
  }

  // Open the box for editing weights. Each of the `fields` is a name, and an index among the parameters.
  edit(event, title, fields) {
    const { editor, tip } = this.parts;
    const id = Math.random();
    const opener = event.target;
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
    const labels = fields.map(([name, index]) => {
      const field = element("input", { type: "number", step: "any", value: this.written(index) });
      field.dataset.index = index;
      field.onchange = () => {
        const number = field.valueAsNumber;
        if (Number.isFinite(number)) this.view.ask({ do: "edit", index, number, editor: id });
      };
      return element("label", {}, name, field);
    });
    const help = element("small", {}, "Enter applies, and Escape cancels.");
    editor.replaceChildren(element("b", {}, title), ...labels, help);
    tip.hidden = true;
    // Clear of the picture that it changes.
    this.view.float(editor, event, this.parts.wiring.getBoundingClientRect().right);
    editor.querySelector("input").focus({ preventScroll: true });
    editor.querySelector("input").select();
  }
}
