// The quiz: a frame's gradients are held back until its questions are answered.
//
// Each question arrives with its right and wrong numbers and their causes, and judge.js compares them. Only a first try scores.

const questions = recording.quiz.questions.map((question) => ({ ...question, step: steps[question.step] }));
const asked = ({ kind, step }) => (kind === "local" ? localSlope(step) : slope(root, step.input));
const answerTo = ({ kind, step }) => shown(kind === "local" ? step.local : step.after);
let answered = 0; // how many questions are behind us
let tries = []; // for each question that was tried, what was wrong with the first try, or ""
let accepted = []; // for each question that was answered rightly, the student's own number
let feedback = null; // on the last try, until the frame changes

// The progress is kept by the host if there is one, and otherwise by the browser. A notebook's frame has neither.
const KEY = document.documentElement.dataset.quiz;

function keep() {
  const progress = JSON.stringify({ answered, tries, accepted });
  try {
    if (host) host.keep(progress);
    else localStorage.setItem(KEY, progress);
  } catch {} // Storage is refused, so the progress lasts as long as the page.
}

// Take up the progress that was kept, and return the frame to go on from.
function resume() {
  try {
    const progress = host ? host.progress : localStorage.getItem(KEY);
    if (progress) ({ answered, tries, accepted } = JSON.parse(progress));
  } catch {}
  if (!tries.length) return TURN;
  feedback = { kind: "resumed", words: "Your earlier answers are kept.", frame: guide.reach() };
  return guide.reach();
}
addEventListener("storage", ({ key }) => key === KEY && jump(resume())); // Another tab has the same quiz.

const entry = Object.assign(element("input", ""), { id: "answer", autocomplete: "off", autocapitalize: "off", spellcheck: false, maxLength: 100, enterKeyHint: "go" });
const question = Object.assign(element("label", ""), { htmlFor: "answer" });
const verdict = Object.assign(element("p", ""), { id: "feedback" });
// A double-click counts once, because by its second click the next question is there.
const button = (id, words, press) => Object.assign(element("button", "", words), { id, onclick: (event) => event.detail > 1 || press(event) });
const asking = element("div", "", question, entry, button("check", "Check", check), button("reveal", "Show me", reveal));
const onward = Object.assign(element("button", "", "Next"), { id: "onward", onclick: () => jump(frame + 1) });
const again = button("again", "Start again…", () => askToErase(true));
const erasing = element("div", "", button("spare", "Keep my answers", () => askToErase(false)), button("erase", "Erase them", restart));
byId("why").after(Object.assign(element("div", "", asking, onward, again, erasing, verdict), { id: "quiz" }));

// Return the student's own number for a step's "local" or "grad", or else the one that the page showed.
function ownNumber(kind, step) {
  const own = accepted[questions.findIndex((other) => other.kind === kind && other.step === step)];
  return own ?? readNumber(answerTo({ kind, step }), 0);
}

function ownUpstream({ node }) {
  if (node === root) return 1;
  const last = node.arrivals.at(-1);
  const repeatsLocal = last.node === root && node.arrivals.length === 1; // Such a gradient is not asked for.
  return ownNumber(repeatsLocal ? "local" : "grad", last);
}

// Return what a gradient comes to if each of its three numbers is the student's own, or the page's.
function followThrough(step) {
  const onPage = (number) => readNumber(shown(number), 0);
  const contribution = (edge) => (edge.blocked ? 0 : ownUpstream(edge) * ownNumber("local", edge));
  const earlier = step.input.arrivals.filter((edge) => edge.index < step.index);
  const befores = [earlier.reduce((sum, edge) => sum + contribution(edge), 0), onPage(step.before)];
  const upstreams = [ownUpstream(step), onPage(step.upstream)];
  const locals = [ownNumber("local", step), onPage(step.local)];
  return befores.flatMap((before) => upstreams.flatMap((upstream) => locals.map((local) => before + upstream * local)));
}

function check() {
  const open = questions[answered], typed = entry.value.trim();
  const given = readNumber(typed, open.right);
  if (given === undefined) return respond("", `${typed ? `“${typed}” is not a number. ` : ""}Write one such as 0.25, −1/4 or 2e-3.`);
  const result = judge(given, open.right, [...open.followed, ...(open.kind === "grad" ? followThrough(open.step) : [])]);
  if (result === "vague") return respond("", "It is small, but it is not 0. Give more figures, as in 2.5e-6. This try does not count.");
  if (result === "right") {
    accepted[answered] = given;
    tries[answered++] ??= "";
    return respond("right", `✓ Right: ${asked(open)} = ${answerTo(open)}.`);
  }
  const words = `${asked(open)} is not ${typed}. ${causeOf(given, open.slips) || causeOf(given, open.short)}`.trim();
  tries[answered] ??= words;
  respond("wrong", `✗ ${words} Try again.`);
}

function reveal(event) {
  const open = questions[answered], rule = open.kind === "local" && open.step.rule ? `${open.step.rule} = ` : "";
  tries[answered++] ??= `${asked(open)} was shown.`;
  respond("shown", `The answer was ${asked(open)} = ${rule}${answerTo(open)}.`);
  if (!event.detail) return;
  byId("reveal").disabled = true; // A phone may report a double tap as two single ones.
  setTimeout((paused) => (paused.disabled = false), 500, byId("reveal"));
}

function respond(kind, words) {
  if (kind) keep();
  feedback = { kind, words, frame };
  if (kind === "right" || kind === "shown") entry.value = "";
  show(frame);
  if (asking.hidden) onward.focus();
  else entry.select();
}

// Erasing takes a second button, and the one that has the focus is the one that keeps the answers.
function askToErase(isAsking) {
  again.hidden = isAsking;
  erasing.hidden = !isAsking;
  (isAsking ? byId("spare") : again).focus();
}

function restart() {
  [answered, tries, accepted, feedback] = [0, [], [], null];
  keep();
  jump(TURN);
}

function tellQuestion({ kind, step, given }) {
  const { node, input } = step, isLocal = kind === "local", adds = step.before !== "0";
  const upstream = numberTile("grad", "upstream", step.upstream, slope(root, node));
  const local = numberTile("local", "local", isLocal ? "?" : step.local, localSlope(step));
  const gradient = after("⇒", numberTile("grad", "gradient", "?", slope(root, input)));
  const earlier = adds ? `Its other uses have already passed back ${shown(step.before)}.` : "";
  return [`Question ${answered + 1} of ${questions.length}`,
    isLocal ? `What is the local derivative of ${called(node)} by ${called(input)}?` : `What is the whole gradient of ${called(root)} at ${called(input)}?`,
    [upstream, after("×", local), isLocal ? "" : gradient],
    isLocal ? given : `This is the ${input.arrivals.length > 1 ? "last" : "only"} edge back to ${called(input)}. ${earlier}`];
}

function tellScore() {
  const right = tries.filter((slip) => !slip).length;
  const slips = tries.flatMap((slip, k) => (slip ? [Object.assign(element("button", "slip", slip), { onclick: () => jump(questions[k].step.frame) })] : []));
  return ["Done", `You scored ${right} of ${questions.length} (${Math.round((100 * right) / questions.length)}%).`, [],
    slips.length ? "Only first tries count. These were missed, and each leads back to its step." : "Every answer was right at the first try.", slips];
}

const tellRules = () => ["Quiz", `Find the gradient of ${called(root)} at every node.`, tellTurn()[2],
  `There are ${questions.length} questions. Three decimal places or three significant figures are enough, and only a first try scores.`];

guide = {
  reach: () => questions[answered]?.step.frame ?? LAST,
  opening: resume,
  present() {
    const open = questions[answered]?.step.frame === frame ? questions[answered] : null;
    const secret = new Set(questions.slice(answered).filter(({ kind }) => kind === "local").map(({ step }) => step));
    if (feedback?.frame !== frame) feedback = null;
    const focused = byId("quiz").contains(document.activeElement);
    asking.hidden = !open;
    onward.hidden = Boolean(open) || frame < TURN || frame === LAST;
    onward.textContent = frame === TURN ? "Begin" : "Next";
    again.hidden = !tries.length || !(frame === TURN || frame === LAST || feedback?.kind === "resumed");
    erasing.hidden = true;
    withheld = open ? open.step.index : Infinity;
    [verdict.className, verdict.textContent] = [feedback?.kind ?? "", feedback?.words ?? ""];
    if (open) entry.focus();
    else if (focused) onward.focus();
    if (!open) return [frame === LAST ? tellScore() : frame === TURN ? tellRules() : tell(), { ...action(), secret }];
    pause();
    question.textContent = `${asked(open)} =`;
    return [tellQuestion(open), { from: [open.step.node], to: [open.step.input], edges: [open.step], secret }];
  },
};

entry.addEventListener("keydown", (event) => {
  // The page's own keys would take a minus or a zero. With nothing typed, the arrows still step.
  if (entry.value || !event.key.startsWith("Arrow")) event.stopPropagation();
  if (event.key !== "Enter") return;
  event.preventDefault(); // or it would press the button that takes the focus
  check();
});
byId("stage").style.visibility = "visible";
