// Zoom and pan for the picture. It shows the whole graph if that can be read, and otherwise follows the
// action. The reader may choose instead: Fit keeps the whole graph in view, and a zoom keeps its scale.
// picture.js says what to follow, and controls.js passes on the buttons and keys.

const MARGIN = 12; // pixels between what is followed and the edge of the stage
const READABLE = 12; // pixels of text, for following the steps
const LEGIBLE = 7; // pixels of text, for an overview
const PROJECTED = 14; // pixels of text, for the back of a room
const MAX_SCALE = 8;
const CLICK_SLACK = 5; // pixels that a pointer may move before its click becomes a drag

const clamp = (number, low, high) => Math.max(low, Math.min(high, number));
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

function makeCamera(stage) {
  let svg;
  let width;
  let height;
  let origin; // Graphviz moves the whole drawing by this matrix.
  let smallest; // the size of the picture's smallest text
  let x = 0;
  let y = 0;
  let scale = 1;
  let isZoomed = false; // The reader has chosen the scale.
  let isFitted = false; // The reader has pressed Fit.
  let repeatMove = () => {}; // for after a resize

  function aimAt(picture) {
    picture.style.transform = svg?.style.transform ?? "";
    svg = picture;
    ({ width, height } = svg.viewBox.baseVal);
    origin = svg.querySelector("g").transform.baseVal.consolidate().matrix;
    svg.setAttribute("width", width);
    svg.setAttribute("height", height);
    const sizes = [...svg.querySelectorAll("text")].map((text) => Number(text.getAttribute("font-size")));
    smallest = sizes.reduce((a, b) => Math.min(a, b), PROJECTED);
    arrange();
  }

  function readableScale() {
    const isPhone = innerWidth < 600 || innerHeight <= 480;
    const pixels = isPhone ? READABLE : PROJECTED;
    return (pixels + 0.1) / smallest; // The extra tenth keeps rounding from taking it under.
  }

  function wholeScale() {
    // A small graph grows with the window, but does not fill it.
    const largest = Math.max(innerWidth / 700, readableScale());
    return Math.min(stage.clientWidth / width, stage.clientHeight / height, largest);
  }

  function place(glide) {
    byId("fit").ariaPressed = isFitted;
    svg.classList.toggle("glide", glide && svg.style.transform !== ""); // It opens in place.
    svg.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  function showAll(glide) {
    scale = wholeScale();
    x = (stage.clientWidth - width * scale) / 2;
    y = (stage.clientHeight - height * scale) / 2;
    place(glide);
  }

  // Return the offset on one axis that shows these spans. Where they do not all fit, the first ones win.
  // `room` is the stage's length on that axis, and `size` is the picture's before it is scaled.
  function slide(offset, spans, room, size, recentre) {
    const spare = room - size * scale;
    if (spare >= 0) {
      const staysPut = isZoomed && offset >= 0 && offset <= spare;
      return staysPut ? offset : spare / 2;
    }
    const low = Math.min(...spans.flat()) * scale;
    const high = Math.max(...spans.flat()) * scale;
    const isCut = offset + low < MARGIN || offset + high > room - MARGIN;
    if (recentre || isCut) offset = (room - low - high) / 2;
    for (const [start, end] of spans.toReversed()) {
      offset = clamp(offset, MARGIN - start * scale, room - MARGIN - end * scale);
    }
    return clamp(offset, spare, 0);
  }

  // Keep these elements of the picture in view, the first ones above all.
  function follow(marks, glide = true) {
    repeatMove = () => follow(marks, false);
    if (!stage.clientWidth) return; // A notebook can build its outputs out of sight.
    if (isFitted || (!isZoomed && wholeScale() * smallest >= READABLE)) return showAll(glide);
    const boxes = marks.map((mark) => mark.getBBox());
    const across = boxes.map((box) => [origin.e + box.x, origin.e + box.x + box.width]);
    const down = boxes.map((box) => [origin.f + box.y, origin.f + box.y + box.height]);
    const before = scale;
    if (!isZoomed) scale = readableScale();
    x = slide(x, across, stage.clientWidth, width, scale !== before);
    y = slide(y, down, stage.clientHeight, height, scale !== before);
    place(glide);
  }

  // Show it all if that is legible, and otherwise these elements.
  function survey(marks, glide = true) {
    if (isZoomed || wholeScale() * smallest < LEGIBLE) follow(marks, glide);
    else showAll(glide);
    repeatMove = () => survey(marks, false);
  }

  function zoom(factor, aboutX = stage.clientWidth / 2, aboutY = stage.clientHeight / 2) {
    const next = clamp(scale * factor, wholeScale() / 2, MAX_SCALE);
    x = aboutX - ((aboutX - x) * next) / scale;
    y = aboutY - ((aboutY - y) * next) / scale;
    scale = next;
    isZoomed = true;
    isFitted = false;
    place(false);
  }

  function fit() {
    isZoomed = false;
    isFitted = true;
    showAll(true);
  }

  function onStage(event) {
    const corner = stage.getBoundingClientRect();
    return [event.clientX - corner.x, event.clientY - corner.y];
  }

  function zoomByWheel(event) {
    if (window !== top && !event.ctrlKey && !document.fullscreenElement) return; // The notebook scrolls.
    event.preventDefault();
    // A mouse's notch is far larger than a touchpad's, so one event zooms by about a fifth at most.
    zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 250), ...onStage(event));
  }
  stage.addEventListener("wheel", zoomByWheel, { passive: false });

  // One pointer drags. With two, each one's move is a pinch about the other.
  const pointers = new Map();
  stage.addEventListener("pointerdown", (event) => pointers.set(event.pointerId, onStage(event)));
  for (const end of ["pointerup", "pointercancel"])
    addEventListener(end, (event) => pointers.delete(event.pointerId));
  stage.addEventListener("pointermove", (event) => {
    const id = event.pointerId;
    const from = pointers.get(id);
    const to = onStage(event);
    if (!from || !event.buttons) return pointers.delete(id);
    if (!stage.hasPointerCapture(id) && distance(from, to) < CLICK_SLACK) return;
    stage.setPointerCapture(id);
    pointers.set(id, to);
    const other = [...pointers.values()].find((at) => at !== to);
    if (other) {
      zoom((distance(to, other) || 1) / (distance(from, other) || 1), ...other);
    } else {
      x += to[0] - from[0];
      y += to[1] - from[1];
    }
    place(false);
  });

  // The list of nodes gives up its place beside the picture if that lets the whole graph be read.
  function arrange() {
    const leastScale = READABLE / smallest;
    const fitsBeside = width * leastScale <= innerWidth - document.querySelector("aside").offsetWidth;
    const fitsAbove = width * leastScale <= innerWidth && height * leastScale <= 0.6 * innerHeight;
    document.body.classList.toggle("wide", fitsAbove && !fitsBeside);
  }
  new ResizeObserver(() => repeatMove()).observe(stage);
  addEventListener("resize", arrange);

  // A host carries the view over to its next stepper.
  const view = () => ({ x, y, scale, isZoomed, isFitted });

  function resume(earlier) {
    ({ x, y, scale, isZoomed, isFitted } = earlier);
  }

  return { aimAt, follow, survey, zoom, fit, view, resume };
}
