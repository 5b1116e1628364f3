// The playground's page, and its conversation with controller.py in the kernel: one request at a time, and
// while it plays, one for each few frames. page_source.py joins this folder's scripts into one module, with
// this one last.
//
// The kernel sends a *scene* when the settings change (the data and the network's shape), and a *frame*
// whenever the weights do. page_messages.py writes both. Controls, Network and Output each lay out a scene
// and show a frame. `parts` has the elements of page.html, by their data-is. The *sheet* is the panel that
// opens for code or a stepper.

const PATIENCE = 2000; // milliseconds without an answer, before saying so
const BURST = 0.15; // seconds of frames for one request, and so the longest that a click or a cell waits
const NUMBERS_PACE = 100; // milliseconds between changes of the numbers, while it plays
// Milliseconds of quiet, before the kernel redraws the picture that is saved with the notebook.
const REST = 300;
const GONE = {
  title: "The kernel has restarted, or cannot be reached.",
  text: "Run this cell again to get a new playground.",
};

// The site extends this, in web/page/playground.js.
export class View {
  static WAITING = "Waiting for the kernel… If it was restarted, run this cell again.";

  constructor(model, host) {
    this.root = element("div", {
      className: "buthow-playground buthow-palette",
      innerHTML: MARKUP,
      hidden: true,
    });
    this.root.dataset.lmSuppressShortcuts = true; // Keys pressed here are not the notebook's.
    this.parts = {};
    for (const part of this.root.querySelectorAll("[data-is]")) this.parts[part.dataset.is] = part;
    this.model = model;
    this.id = Math.random(); // One playground may be shown twice, and each view hears the other's replies.
    this.queue = [];
    this.waiting = false; // for the reply to a request
    this.playing = false;
    this.controls = new Controls(this);
    this.network = new Network(this);
    this.output = new Output(this);
    host.append(this.root);

    const receive = (message, buffers) => this.receive(message, buffers);
    const again = () => this.repaint(true);
    const resized = new ResizeObserver(again);
    const themed = new MutationObserver(again);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    const lose = () => this.lose();
    model.on("msg:custom", receive);
    model.on("comm_live_update", lose);
    this.watchSize = () => {
      resized.disconnect();
      resized.observe(this.parts.wiring);
    };
    this.watchSize();
    for (const node of [document.body, document.documentElement]) {
      themed.observe(node, { attributeFilter: ["data-jp-theme-light", "data-vscode-theme-kind", "theme"] });
    }
    scheme.addEventListener("change", again);
    this.close = () => {
      model.off("msg:custom", receive);
      model.off("comm_live_update", lose);
      resized.disconnect();
      themed.disconnect();
      scheme.removeEventListener("change", again);
      cancelAnimationFrame(this.painting);
      clearTimeout(this.timer);
      clearTimeout(this.resting);
    };
    this.parts.close.onclick = () => this.closeSheet();
    this.parts.dismiss.onclick = () => this.ask({ do: "dismiss" });
    this.ask({ do: "open" });
  }

  // A request may be a function, called when its turn comes, so that quick clicks build on each other.
  ask(request) {
    this.queue.push(request);
    this.sendNext();
  }

  change(changes) {
    this.ask(() => ({ do: "set", changes: changes(this.scene.settings) }));
  }

  tick() {
    if (this.playing && !this.waiting) this.ask({ do: "tick", seconds: BURST });
  }

  sendNext() {
    if (this.waiting || !this.queue.length) return;
    const request = this.queue.shift();
    this.waiting = true;
    clearTimeout(this.resting);
    this.timer = setTimeout(() => write(this.parts.waiting, this.constructor.WAITING), PATIENCE);
    const message = typeof request === "function" ? request() : request;
    try {
      this.model.send({ ...message, from: this.id });
    } catch {
      this.lose();
    }
  }

  // No answer will come. If only the connection was lost, the next click tries again.
  lose(notice = GONE) {
    clearTimeout(this.timer);
    write(this.parts.waiting, "");
    this.notice = notice;
    this.playing = false;
    this.waiting = false;
    this.queue = [];
    this.repaint();
  }

  receive(message, buffers) {
    const mine = message.to === this.id;
    if (message.frame) this.unpack(message, buffers);
    if ("playing" in message) {
      this.playing = message.playing;
      this.notice = message.notice;
    }
    if (mine) {
      clearTimeout(this.timer);
      this.waiting = false;
      write(this.parts.waiting, "");
      if (message.still) this.hideStill(message.still);
      if (message.picture) this.saveStill(message.picture);
      if (message.code) this.showCode(message.code);
      if (message.stepper) this.showStepper(message.stepper, message.row);
      this.sendNext();
      // The kernel works on the next frames while this one is painted, but gets no further ahead.
      if (!this.painting) this.tick();
    }
    if (this.scene && this.root.hidden) this.root.hidden = false;
    // After a refused request, the controls are laid out again, to show the settings that still hold.
    const isRefusal = !message.frame && "playing" in message;
    this.repaint(Boolean(message.scene) || isRefusal);
    this.keepStill();
  }

  // The still is the picture that stands in for this page in a saved notebook. Only a notebook names one.
  hideStill(name) {
    this.still = name;
    this.root.append(element("style", {}, `.${name} { display: none; }`));
  }

  // The kernel updates the still by its display id, but JupyterLab forgets those when it is reloaded.
  // So there the picture is also written straight into the notebook's outputs.
  saveStill(data) {
    const cells = this.model.widget_manager?.context?.model?.cells ?? [];
    for (const { outputs } of cells) {
      for (let i = 0; i < (outputs?.length ?? 0); i++) {
        const html = String(outputs.get(i).data["text/html"]);
        const isOldStill = html.includes(this.still) && html !== data["text/html"];
        if (isOldStill) outputs.set(i, { output_type: "display_data", data, metadata: {} });
      }
    }
  }

  // Once the run has changed and come to rest, ask for a new still.
  keepStill() {
    clearTimeout(this.resting);
    if (!this.still || this.playing || this.waiting || this.pictured === this.frame?.version) return;
    this.resting = setTimeout(() => {
      this.pictured = this.frame.version;
      this.ask({ do: "still" });
    }, REST);
  }

  unpack({ frame, scene }, buffers) {
    const bytes = buffers.map((view) =>
      view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength),
    );
    const [weights, gradients, outputs, curve] = bytes.slice(0, 4).map((buffer) => new Float32Array(buffer));
    const [hidden, wrong, maps] = bytes.slice(4).map((buffer) => new Int8Array(buffer));
    if (weights.length !== this.frame?.weights.length) {
      // The network has another shape, so the weight that is being edited may be gone.
      this.parts.editor.hidden = true;
      this.parts.editor.replaceChildren();
    }
    this.frame = { ...frame, weights, gradients, outputs, curve, hidden, wrong };
    if (scene) this.scene = { ...scene, maps };
  }

  // Paint at the browser's next frame, once, however often this is called before then.
  repaint(layOut = false) {
    this.stale ||= layOut;
    this.painting ||= requestAnimationFrame(() => {
      this.painting = 0;
      if (!this.scene) return;
      this.tick();
      this.paint();
    });
  }

  paint() {
    if (this.stale && !this.parts.wiring.clientWidth) {
      // The page is hidden, so its layout must wait. To change its theme, JupyterLab hides it too briefly for
      // the observer to notice. Observing afresh, once, makes sure that we hear when it is back.
      if (!this.unseen) this.watchSize();
      this.unseen = true;
      return;
    }
    if (this.stale) {
      this.stale = false;
      this.unseen = false;
      this.writtenAt = 0;
      this.theme = readTheme(this.root, this.scene.colours);
      for (const part of [this.controls, this.network, this.output]) part.layOut();
    }
    this.network.paint();
    this.output.paint();
    if (!this.playing || performance.now() > this.writtenAt + NUMBERS_PACE) this.write();
  }

  write() {
    const { parts, notice } = this;
    this.writtenAt = performance.now();
    this.network.write();
    this.output.write();
    this.root.classList.toggle("playing", this.playing);
    write(parts.verb, this.playing ? "Pause" : "Play");
    write(parts.epoch, this.frame.epoch.toLocaleString("en"));
    parts.notice.hidden = !notice;
    if (notice) {
      for (const name of ["title", "text", "remedy"]) write(parts[name], notice[name] ?? "");
      parts.remedy.hidden = !notice.remedy;
      parts.remedy.onclick = () =>
        this.ask(notice.changes ? { do: "reset", changes: notice.changes } : { do: "undo" });
      parts.dismiss.hidden = notice === GONE;
    }
    const old = Boolean(this.sheet) && this.sheet.version !== this.frame.version;
    parts.sheet.classList.toggle("old", old);
    write(parts.old, old ? "Out of date: the run has changed since." : "");
    const row = this.sheet?.request.row;
    const isRowGone = row !== undefined && !this.scene.points.row.includes(row);
    parts.refresh.hidden = !old || isRowGone;
  }

  showCode(code) {
    const listing = element("pre", {}, code);
    const { copy } = this.parts;
    this.showSheet(
      `This code repeats the run up to epoch ${this.frame.epoch.toLocaleString("en")}`,
      listing,
      { do: "code" },
    );
    copy.hidden = false;
    copy.textContent = "Copy";
    copy.onclick = async () => {
      getSelection().selectAllChildren(listing); // ready for Ctrl-C, where the page may not use the clipboard
      try {
        await navigator.clipboard.writeText(code);
        copy.textContent = "Copied";
      } catch {
        // There is no clipboard, and the code stays selected.
      }
    };
  }

  showStepper(page, row) {
    const frame = this.stepperFrame(page);
    const example = this.output.describe(this.scene.points.row.indexOf(row));
    this.showSheet(`${example}, at epoch ${this.frame.epoch.toLocaleString("en")}`, frame, {
      do: "stepper",
      row,
    });
    this.parts.copy.hidden = true;
  }

  stepperFrame(page) {
    return element("iframe", {
      title: "Stepper",
      sandbox: "allow-scripts",
      allow: "fullscreen",
      srcdoc: page,
    });
  }

  closeSheet() {
    this.parts.sheet.hidden = true;
    this.parts.content.replaceChildren();
  }

  showSheet(heading, content, request) {
    this.sheet = { version: this.frame.version, request };
    this.parts.refresh.onclick = () => this.ask(request);
    this.parts.heading.textContent = heading;
    this.parts.content.replaceChildren(content);
    this.parts.sheet.hidden = false;
    this.parts.sheet.scrollIntoView({ block: "nearest" });
  }

  showTip(text, event) {
    const { tip, editor } = this.parts;
    tip.hidden = true;
    if (!text || !editor.hidden) return;
    tip.textContent = text;
    this.float(tip, event);
  }

  // Show a box beside the pointer, or beside the button if a key pressed it, and inside the widget.
  // It goes to the left if it would pass `right`.
  float(box, event, right = Infinity) {
    const bounds = this.root.getBoundingClientRect();
    const button = event.target.getBoundingClientRect();
    const x = event.clientX || button.right;
    const y = event.clientX ? event.clientY : button.top;
    box.hidden = false;
    const left = x + 14 + box.offsetWidth > right ? x - 24 - box.offsetWidth : x + 14;
    box.style.left = `${clamp(left - bounds.left, 0, bounds.width - box.offsetWidth - 6)}px`;
    box.style.top = `${clamp(y + 16 - bounds.top, 0, bounds.height - box.offsetHeight - 6)}px`;
  }
}

export default { render: ({ model, el }) => new View(model, el).close };
