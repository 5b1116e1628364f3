// The buttons, menus and sliders. The kernel holds the settings, and these show them.

const PENALTIES = [0, 0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10];
const MENUS = {
  speed: [1, 3, 10, 30, 100],
  lr: [0.00001, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10],
  batch_size: [1, 2, 5, 10, 20, 30, 50, 100, null],
  l1: PENALTIES,
  l2: PENALTIES,
};
const WORDS = { sgd: "SGD", momentum: "Momentum", adam: "Adam", null: "all", 0: "none" };

class Controls {
  constructor(view) {
    const { parts } = view;
    Object.assign(this, { view, parts, fields: [...view.root.querySelectorAll("[name]")] });
    parts.play.onclick = () => view.ask(() => ({ do: "play", on: !view.playing }));
    parts.step.onclick = () => view.ask({ do: "step" });
    parts.reset.onclick = () => view.ask({ do: "reset", changes: {} });
    parts.python.onclick = () => view.ask({ do: "code" });
    parts.dice.onclick = () => view.change(({ seed }) => ({ seed: seed + 1 }));
    parts.resample.onclick = () => view.change(({ data_seed }) => ({ data_seed: data_seed + 1 }));
    parts.fewer.onclick = () => view.change(({ hidden }) => ({ hidden: hidden.slice(0, -1) }));
    parts.more.onclick = () => view.change(({ hidden }) => ({ hidden: [...hidden, hidden.at(-1) ?? 4].slice(0, view.scene.limits.layers) }));
    for (const field of this.fields) {
      field.oninput = () => field.type === "range" && this.writeSliders({ [field.name]: field.valueAsNumber });
      field.onchange = () => {
        const chosen = field.type === "checkbox" ? field.checked : JSON.parse(field.value);
        view.change(() => ({ [field.name]: chosen }));
      };
    }
  }

  layOut() {
    const { settings, choices, limits } = this.view.scene, { parts } = this;
    for (const field of this.fields) {
      const current = settings[field.name];
      if (field.tagName === "SELECT") {
        let options = choices[field.name] ?? MENUS[field.name];
        if (!options.includes(current)) options = [...options, current].sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
        const words = (option) => (field.name === "speed" ? `${option}×` : WORDS[option] ?? option);
        field.replaceChildren(...options.map((option) => new Option(words(option), JSON.stringify(option))));
      }
      if (field.type === "range") field.max = Math.max(current, (field.dataset.max ??= field.max));
      if (field.type === "checkbox") field.checked = current;
      else field.value = JSON.stringify(current);
    }
    const own = settings.data === "yours", table = settings.data === "xor", depth = settings.hidden.length;
    this.field("noise").disabled = own || table;
    this.field("test").disabled = parts.resample.disabled = table;
    parts.resample.textContent = own ? "New split" : "New sample";
    parts.scaling.hidden = !own && !settings.scale;
    parts.depth.textContent = plural(depth, "hidden layer");
    parts.fewer.disabled = depth === 0;
    parts.more.disabled = depth === limits.layers;
    this.writeSliders();
    this.drawSets();
  }

  field(name) {
    return this.fields.find((field) => field.name === name);
  }

  // The true settings, which a cell may have put between a slider's steps, or else what is being dragged.
  writeSliders(dragged = {}) {
    const { noise, test } = { ...this.view.scene.settings, ...dragged };
    this.parts.noise.value = this.field("noise").disabled ? "" : figure(noise, 6);
    this.parts.test.value = this.field("test").disabled ? "" : `${figure(100 * test, 6)}%`;
  }

  drawSets() {
    const { scene, theme } = this.view, { sets } = this.parts, groups = new Map();
    const focused = [...sets.querySelectorAll("button")].indexOf(sets.getRootNode().activeElement);
    for (const { name, regression, spot, target } of scene.sets) {
      const canvas = element("canvas"), pen = surface(canvas, 38, 38), chosen = name === scene.settings.data;
      spot.forEach(([x, y], i) => {
        marker(pen, regression ? 0 : target[i], 38 * x, 38 * (1 - y), spot.length < 20 ? 4 : regression ? 2.4 : 1.2);
        pen.fillStyle = css(regression ? theme.shade(1.5 * target[i]) : theme.ofClass(target[i]));
        pen.fill();
      });
      const heading = name === "yours" ? "Your data" : regression ? "Regression" : "Classification";
      if (!groups.has(heading)) groups.set(heading, element("div", {}, element("small", {}, heading)));
      const onclick = () => this.view.change(() => ({ data: name }));
      groups.get(heading).append(element("button", { title: name, ariaLabel: name, ariaPressed: chosen, onclick }, canvas));
      if (chosen && name !== "yours") groups.get(heading).firstChild.append(": ", element("output", {}, name));
    }
    sets.replaceChildren(...groups.values());
    sets.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
  }
}
