"use strict";

// Zoom and pan for the picture. Until the reader takes over, it keeps the action large enough to read.
function makeCamera(stage) {
  const svg = stage.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const shift = svg.querySelector("g").transform.baseVal.consolidate().matrix;
  const READABLE = 0.62, CLOSE = 0.85, MARGIN = 24;
  let x = 0, y = 0, scale = 1, chosen = false, watched = [], drag = null;
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);

  const wholeScale = () => Math.min(stage.clientWidth / width, stage.clientHeight / height, innerWidth / 700);

  function place(glide) {
    svg.classList.toggle("glide", glide);
    svg.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  function showAll(glide) {
    scale = wholeScale();
    x = (stage.clientWidth - width * scale) / 2;
    y = (stage.clientHeight - height * scale) / 2;
    place(glide);
  }

  // Return the offset on one axis: unchanged if low..high is in view, and otherwise centred on it.
  function slide(offset, low, high, room, size, recentre) {
    if (size * scale <= room) return chosen && offset >= 0 && offset + size * scale <= room ? offset : (room - size * scale) / 2;
    if (!recentre && offset + low * scale >= MARGIN && offset + high * scale <= room - MARGIN) return offset;
    return Math.min(0, Math.max(room - size * scale, (room - (low + high) * scale) / 2));
  }

  function follow(marks, glide = true) {
    watched = marks;
    if (!stage.clientWidth) return; // A notebook can build its outputs out of sight.
    if (!chosen && (!marks.length || wholeScale() >= READABLE)) return showAll(glide);
    if (!marks.length) return;
    const boxes = marks.map((mark) => mark.getBBox());
    const span = (start, size, by) => [
      Math.min(...boxes.map((box) => box[start])) + by,
      Math.max(...boxes.map((box) => box[start] + box[size])) + by,
    ];
    const [left, right] = span("x", "width", shift.e), [top, bottom] = span("y", "height", shift.f);
    const before = scale;
    if (!chosen) {
      const room = Math.min((stage.clientWidth - MARGIN) / (right - left), (stage.clientHeight - MARGIN) / (bottom - top));
      scale = Math.max(wholeScale(), Math.min(CLOSE, room));
    }
    x = slide(x, left, right, stage.clientWidth, width, scale !== before);
    y = slide(y, top, bottom, stage.clientHeight, height, scale !== before);
    place(glide);
  }

  function zoom(factor, aboutX = stage.clientWidth / 2, aboutY = stage.clientHeight / 2) {
    const next = Math.min(8, Math.max(wholeScale() / 2, scale * factor));
    x = aboutX - ((aboutX - x) * next) / scale;
    y = aboutY - ((aboutY - y) * next) / scale;
    [scale, chosen] = [next, true];
    place(false);
  }

  stage.addEventListener("wheel", (event) => {
    if (window !== top && !event.ctrlKey && !document.fullscreenElement) return; // The notebook scrolls.
    event.preventDefault();
    const corner = stage.getBoundingClientRect();
    zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 250), event.clientX - corner.x, event.clientY - corner.y);
  }, { passive: false });
  stage.addEventListener("pointerdown", (event) => (drag = { x: event.clientX - x, y: event.clientY - y }));
  stage.addEventListener("pointermove", (event) => {
    if (!drag || !event.buttons) return (drag = null);
    const [toX, toY] = [event.clientX - drag.x, event.clientY - drag.y];
    if (!stage.hasPointerCapture(event.pointerId) && Math.hypot(toX - x, toY - y) < 5) return; // still a click
    stage.setPointerCapture(event.pointerId);
    [x, y, chosen] = [toX, toY, true];
    place(false);
  });
  new ResizeObserver(() => follow(watched, false)).observe(stage);

  return { follow, zoom, fit: () => { chosen = true; showAll(true); } };
}
