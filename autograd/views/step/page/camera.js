// Zoom and pan for the picture. It shows the whole graph if that can be read, and otherwise follows the action.
// The reader may choose instead: Fit keeps the whole graph in view, and a zoom keeps its scale.

function makeCamera(stage) {
  let svg, width, height, shift, smallest; // the picture, its size, its origin and its smallest text
  const MARGIN = 12;
  const READABLE = 12, LEGIBLE = 7; // pixels of text: for following the steps, and for an overview
  let x = 0, y = 0, scale = 1, chosen = false, fitted = false, again = () => {}; // `again` repeats the last move after a resize.

  function aimAt(picture) {
    picture.style.transform = svg?.style.transform ?? "";
    svg = picture;
    ({ width, height } = svg.viewBox.baseVal);
    shift = svg.querySelector("g").transform.baseVal.consolidate().matrix;
    svg.setAttribute("width", width);
    svg.setAttribute("height", height);
    const sizes = [...svg.querySelectorAll("text")].map((text) => Number(text.getAttribute("font-size")));
    smallest = sizes.reduce((a, b) => Math.min(a, b), 14);
    arrange();
  }

  // A phone is held close, and a projector is seen from the back of a room.
  const readableScale = () => (innerWidth < 600 || innerHeight <= 480 ? 12.1 : 14.1) / smallest;
  const wholeScale = () => Math.min(stage.clientWidth / width, stage.clientHeight / height, Math.max(innerWidth / 700, readableScale()));

  function place(glide) {
    byId("fit").ariaPressed = fitted;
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
  function slide(offset, spans, room, size, recentre) {
    if (size * scale <= room) return chosen && offset >= 0 && offset + size * scale <= room ? offset : (room - size * scale) / 2;
    const [low, high] = [Math.min(...spans.flat()) * scale, Math.max(...spans.flat()) * scale];
    if (recentre || offset + low < MARGIN || offset + high > room - MARGIN) offset = (room - low - high) / 2;
    for (const [start, end] of spans.toReversed()) {
      offset = Math.max(MARGIN - start * scale, Math.min(room - MARGIN - end * scale, offset));
    }
    return Math.min(0, Math.max(room - size * scale, offset));
  }

  // Keep these elements of the picture in view, the first ones above all.
  function follow(marks, glide = true) {
    again = () => follow(marks, false);
    if (!stage.clientWidth) return; // A notebook can build its outputs out of sight.
    if (fitted || (!chosen && wholeScale() * smallest >= READABLE)) return showAll(glide);
    const boxes = marks.map((mark) => mark.getBBox());
    const spans = (start, size, by) => boxes.map((box) => [box[start] + by, box[start] + box[size] + by]);
    const before = scale;
    if (!chosen) scale = readableScale();
    x = slide(x, spans("x", "width", shift.e), stage.clientWidth, width, scale !== before);
    y = slide(y, spans("y", "height", shift.f), stage.clientHeight, height, scale !== before);
    place(glide);
  }

  // Show it all if that is legible, and otherwise these elements.
  function survey(marks, glide = true) {
    if (chosen || wholeScale() * smallest < LEGIBLE) follow(marks, glide);
    else showAll(glide);
    again = () => survey(marks, false);
  }

  function zoom(factor, aboutX = stage.clientWidth / 2, aboutY = stage.clientHeight / 2) {
    const next = Math.min(8, Math.max(wholeScale() / 2, scale * factor));
    x = aboutX - ((aboutX - x) * next) / scale;
    y = aboutY - ((aboutY - y) * next) / scale;
    [scale, chosen, fitted] = [next, true, false];
    place(false);
  }

  function fit() {
    [chosen, fitted] = [false, true];
    showAll(true);
  }

  function onStage(event) {
    const corner = stage.getBoundingClientRect();
    return [event.clientX - corner.x, event.clientY - corner.y];
  }

  stage.addEventListener("wheel", (event) => {
    if (window !== top && !event.ctrlKey && !document.fullscreenElement) return; // The notebook scrolls.
    event.preventDefault();
    zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 250), ...onStage(event));
  }, { passive: false });

  // One pointer drags. With two, each one's move is a pinch about the other.
  const pointers = new Map();
  stage.addEventListener("pointerdown", (event) => pointers.set(event.pointerId, onStage(event)));
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, (event) => pointers.delete(event.pointerId));
  stage.addEventListener("pointermove", (event) => {
    const id = event.pointerId, from = pointers.get(id), to = onStage(event);
    if (!from || !event.buttons) return pointers.delete(id);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    if (!stage.hasPointerCapture(id) && apart(from, to) < 5) return; // still a click
    stage.setPointerCapture(id);
    pointers.set(id, to);
    const other = [...pointers.values()].find((at) => at !== to);
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    if (!other) [x, y] = [x + dx, y + dy];
    else zoom((apart(to, other) || 1) / (apart(from, other) || 1), ...other);
    place(false);
  });

  // The list gives up its place beside the picture if that lets the whole graph be read.
  function arrange() {
    const least = READABLE / smallest, beside = innerWidth - document.querySelector("aside").offsetWidth;
    document.body.classList.toggle("wide", beside < width * least && width * least <= innerWidth && height * least <= 0.6 * innerHeight);
  }
  new ResizeObserver(() => again()).observe(stage);
  addEventListener("resize", arrange);

  const view = () => [x, y, scale, chosen, fitted];
  const resume = (earlier) => ([x, y, scale, chosen, fitted] = earlier);

  return { aimAt, follow, survey, zoom, fit, view, resume };
}
