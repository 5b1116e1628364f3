// Moving from frame to frame, by button, key or slider. This script comes last, and shows the first frame.

// Play is slow enough to read, unless that would take more than a few minutes. These are milliseconds.
const FORWARD_PACE = 900;
const BACKWARD_PACE = 1800;
const FASTEST_PACE = 60;
const LONGEST_PLAY = 240000;

const ZOOM_STEP = 1.3;

let timer = null; // while it plays

function show(wanted) {
  frame = clamp(wanted, 0, guide.reach());
  const { story, lit } = guide.present();
  document.documentElement.classList.toggle("backward", frame >= TURN);
  showStory(story);
  byId("slider").value = frame;
  byId("slider").ariaValueText = byId("counter").textContent;
  for (const id of ["first", "back"]) byId(id).ariaDisabled = frame === 0;
  for (const id of ["next", "last"]) byId(id).ariaDisabled = frame === guide.reach();
  showPicture(lit);
  showOrder(lit);
  if (frame === LAST) pause();
  const node = (frame > TURN ? lit.from : lit.to)[0]?.index;
  host?.moved(frame === LAST ? Infinity : frame - TURN, node);
}

function pause() {
  clearTimeout(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function play() {
  byId("play").textContent = "Pause";
  const pace = frame + 1 < TURN ? FORWARD_PACE : BACKWARD_PACE;
  timer = setTimeout(play, clamp(LONGEST_PLAY / LAST, FASTEST_PACE, pace));
  show(frame === LAST ? 0 : frame + 1);
}

function jump(wanted) {
  pause();
  show(wanted);
}

// What each button does, by its id.
const commands = {
  first: () => jump(0),
  back: () => jump(frame - 1),
  next: () => jump(frame + 1),
  last: () => jump(LAST),
  play: () => (timer ? pause() : play()),
  "to-forward": () => jump(0),
  "to-backward": () => jump(TURN),
  "to-nan": () => jump(failure.frame),
  "to-wrong": () => jump(audit.frame),
  "zoom-in": () => camera.zoom(ZOOM_STEP),
  "zoom-out": () => camera.zoom(1 / ZOOM_STEP),
  fit: camera.fit,
  full: () =>
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen(),
  theme() {
    const style = document.documentElement.style;
    const dark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  },
};
const keys = {
  ArrowRight: "next",
  ArrowLeft: "back",
  PageDown: "next",
  PageUp: "back",
  Home: "first",
  End: "last",
  " ": "play",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "fit",
};
for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
byId("slider").addEventListener("input", (event) => jump(Number(event.target.value)));
// A pointer leaves no button with the focus, so space plays. After Tab, space presses the button that it
// reached.
addEventListener("click", (event) => {
  const focused = document.activeElement;
  const isByPointer = event.detail > 0;
  if (isByPointer && focused.matches("button, [role=button]") && !focused.closest("#quiz")) focused.blur();
});
addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button, [role=button]")) return; // Space presses it.
  event.preventDefault();
  commands[keys[event.key]]();
});

byId("full").style.display = document.fullscreenEnabled ? "" : "none";
byId("to-nan").hidden = !failure;
byId("to-wrong").hidden = !audit?.frame;
byId("slider").max = LAST;
byId("timeline").style.setProperty("--turn", `${(100 * TURN) / LAST}%`);
if (host?.view) camera.resume(host.view);
if (host) {
  host.leave = () => {
    pause();
    return camera.view();
  };
}
show(guide.opening());
