// Moving from frame to frame, by button, key or slider.

let timer = null;

function show(wanted) {
  frame = Math.max(0, Math.min(guide.reach(), wanted));
  const [story, lit] = guide.present();
  document.documentElement.classList.toggle("backward", frame >= TURN);
  showStory(story);
  byId("slider").value = frame;
  byId("slider").ariaValueText = byId("counter").textContent;
  byId("first").ariaDisabled = byId("back").ariaDisabled = frame === 0;
  byId("next").ariaDisabled = byId("last").ariaDisabled = frame === guide.reach();
  showPicture(lit);
  showOrder(lit);
  if (frame === LAST) pause();
  const node = (frame > TURN ? lit.from : lit.to)[0]?.index;
  host?.moved(frame === LAST ? Infinity : frame - TURN, node);
}

function pause() {
  timer = clearTimeout(timer);
  byId("play").textContent = "Play";
}

function play() {
  byId("play").textContent = "Pause";
  // Slow enough to read, unless that would take more than a few minutes.
  timer = setTimeout(play, Math.max(60, Math.min(frame + 1 < TURN ? 900 : 1800, 240000 / LAST)));
  show(frame === LAST ? 0 : frame + 1);
}

function jump(wanted) {
  pause();
  show(wanted);
}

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
  "zoom-in": () => camera.zoom(1.3),
  "zoom-out": () => camera.zoom(1 / 1.3),
  fit: camera.fit,
  full: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
  theme() {
    const style = document.documentElement.style;
    const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = dark ? "light" : "dark";
  },
};
const keys = {
  ArrowRight: "next", ArrowLeft: "back", PageDown: "next", PageUp: "back", Home: "first", End: "last",
  " ": "play", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit",
};
for (const [id, command] of Object.entries(commands)) byId(id).addEventListener("click", command);
byId("slider").addEventListener("input", (event) => jump(Number(event.target.value)));
// A pointer leaves no button with the focus, so space plays. After Tab, space presses the button that it reached.
addEventListener("click", (event) => {
  if (event.detail && document.activeElement.matches("button, [role=button]") && !document.activeElement.closest("#quiz")) document.activeElement.blur();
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
if (host) host.leave = () => (pause(), camera.view());
show(guide.opening());
