// The buttons, menus and sliders. The kernel holds the settings, and these show them.
// Each is an element of page.html, and a field's name is that of its setting in settings.py.

const PENALTIES = [0, 0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10];
const MENUS = {
  speed: [1, 3, 10, 30, 100],
  lr: [0.00001, 0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10],
  batch_size: [1, 2, 5, 10, 20, 30, 50, 100, null],
  l1: PENALTIES,
  l2: PENALTIES,
};
const WORDS = { sgd: "SGD", momentum: "Momentum", adam: "Adam", null: "all", 0: "none" };

const FIRST_LAYER_UNITS = 4; // A layer that is added is otherwise as wide as the one before.
const THUMBNAIL = 38; // pixels a side, for a data set's button

function headingOf(set) {
  if (set.name === "yours") return "Your data";
  return set.regression ? "Regression" : "Classification";
}

function thumbnail({ regression, spot, target }, theme) {
  const canvas = element("canvas");
  const pen = surface(canvas, THUMBNAIL, THUMBNAIL);
  let radius = regression ? 2.4 : 1.2;
  if (spot.length < 20) radius = 4;
  for (const [i, [x, y]] of spot.entries()) {
    marker(pen, regression ? 0 : target[i], THUMBNAIL * x, THUMBNAIL * (1 - y), radius);
    pen.fillStyle = css(regression ? theme.shade(1.5 * target[i]) : theme.ofClass(target[i]));
    pen.fill();
  }
  return canvas;
}

class Controls {
  constructor(view) {
    const { parts } = view;
    this.view = view;
    this.parts = parts;
    this.fields = [...view.root.querySelectorAll("[name]")];
    parts.play.onclick = () => view.ask(() => ({ do: "play", on: !view.playing }));
    parts.step.onclick = () => view.ask({ do: "step" });
    parts.reset.onclick = () => view.ask({ do: "reset", changes: {} });
    parts.python.onclick = () => view.ask({ do: "code" });
    parts.dice.onclick = () => view.change(({ seed }) => ({ seed: seed + 1 }));
    parts.resample.onclick = () => view.change(({ data_seed }) => ({ data_seed: data_seed + 1 }));
    parts.fewer.onclick = () => view.change(({ hidden }) => ({ hidden: hidden.slice(0, -1) }));
    parts.more.onclick = () =>
      view.change(({ hidden }) => {
        const deeper = [...hidden, hidden.at(-1) ?? FIRST_LAYER_UNITS];
        return { hidden: deeper.slice(0, view.scene.limits.layers) };
      });
    for (const field of this.fields) {
      if (field.type === "range")
        field.oninput = () => this.writeSliders({ [field.name]: field.valueAsNumber });
      field.onchange = () => {
        const chosen = field.type === "checkbox" ? field.checked : JSON.parse(field.value);
        view.change(() => ({ [field.name]: chosen }));
      };
    }
  }

  // A menu always offers the current setting, which a cell or a link may have chosen. It is sorted in,
  // with null last, because that is the batch size "all".
  fillMenu(field, current) {
    let options = this.view.scene.choices[field.name] ?? MENUS[field.name];
    if (!options.includes(current))
      options = [...options, current].sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
    const words = (option) => (field.name === "speed" ? `${option}×` : (WORDS[option] ?? option));
    field.replaceChildren(...options.map((option) => new Option(words(option), JSON.stringify(option))));
  }

  layOut() {
    const { settings, limits } = this.view.scene;
    const { parts } = this;
    for (const field of this.fields) {
      const current = settings[field.name];
      if (field.tagName === "SELECT") this.fillMenu(field, current);
      if (field.type === "range") {
        // A slider stretches to reach a larger setting, and remembers its usual end.
        field.dataset.max ??= field.max;
        field.max = Math.max(current, field.dataset.max);
      }
      if (field.type === "checkbox") field.checked = current;
      else field.value = JSON.stringify(current);
    }
    const own = settings.data === "yours";
    const isTruthTable = settings.data === "xor";
    const depth = settings.hidden.length;
    this.field("noise").disabled = own || isTruthTable;
    this.field("test").disabled = isTruthTable;
    parts.resample.disabled = isTruthTable;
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

  // Write each slider's number: the one being dragged, or else the setting, which may lie between its steps.
  writeSliders(dragged = {}) {
    const { noise, test } = { ...this.view.scene.settings, ...dragged };
    this.parts.noise.value = this.field("noise").disabled ? "" : figure(noise, 6);
    this.parts.test.value = this.field("test").disabled ? "" : `${figure(100 * test, 6)}%`;
  }

  drawSets() {
    const { scene, theme } = this.view;
    const { sets } = this.parts;
    const groups = new Map();
    const refocus = rememberFocus(sets);
    for (const set of scene.sets) {
      const { name } = set;
      const chosen = name === scene.settings.data;
      const heading = headingOf(set);
      if (!groups.has(heading)) groups.set(heading, element("div", {}, element("small", {}, heading)));
      const onclick = () => this.view.change(() => ({ data: name }));
      groups
        .get(heading)
        .append(
          element(
            "button",
            { title: name, ariaLabel: name, ariaPressed: chosen, onclick },
            thumbnail(set, theme),
          ),
        );
      if (chosen && name !== "yours")
        groups.get(heading).firstChild.append(": ", element("output", {}, name));
    }
    sets.replaceChildren(...groups.values());
    refocus();
  }
}
