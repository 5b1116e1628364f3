// The quiz: a frame's gradients are held back until its questions are answered.
//
// questions.py writes each question, with its right and wrong numbers and their causes, and judge.js compares
// them. Only a first try scores. This script replaces story.js's `guide`, through which controls.js shows
// each frame.

const DOUBLE_TAP = 500; // milliseconds

const questions = recording.quiz.questions.map((question) => ({ ...question, step: steps[question.step] }));
const asked = ({ kind, step }) => (kind === "local" ? localSlope(step) : slope(root, step.input));
const answerTo = ({ kind, step }) => shown(kind === "local" ? step.local : step.after);
let answered = 0; // how many questions are behind us
let tries = []; // for each question that was tried, what was wrong with the first try, or ""
let accepted = []; // for each question that was answered rightly, the student's own number
let feedback = null; // on the last try, until the frame changes

// The progress is kept by the host if there is one, and otherwise by the browser. A notebook's frame has
// neither.
const KEY = document.documentElement.dataset.quiz;

function keep() {
  const progress = JSON.stringify({ answered, tries, accepted });
  try {
    if (host) host.keep(progress);
    else localStorage.setItem(KEY, progress);
  } catch {
    // Storage is refused, so the progress lasts as long as the page.
  }
}

// Take up the progress that was kept, and return the frame to go on from.
function resume() {
  try {
    const progress = host ? host.progress : localStorage.getItem(KEY);
    if (progress) ({ answered, tries, accepted } = JSON.parse(progress));
  } catch {
    // With no storage, the quiz starts afresh.
  }
  if (!tries.length) return TURN;
  feedback = { kind: "resumed", words: "Your earlier answers are kept.", frame: guide.reach() };
  return guide.reach();
}

// Another tab may have the same quiz.
addEventListener("storage", ({ key }) => {
  if (key === KEY) jump(resume());
});

// A double-click counts once, because by its second click the next question is there.
function button(id, words, press) {
  function onclick(event) {
    if (event.detail <= 1) press(event);
  }
  return having({ id, onclick }, element("button", "", words));
}

const TYPING = { autocomplete: "off", autocapitalize: "off", spellcheck: false, enterKeyHint: "go" };
const entry = having({ id: "answer", maxLength: 100, ...TYPING }, element("input", ""));
const question = having({ htmlFor: "answer" }, element("label", ""));
const verdict = having({ id: "feedback" }, element("p", ""));
const asking = element(
  "div",
  "",
  question,
  entry,
  button("check", "Check", check),
  button("reveal", "Show me", reveal),
);
const onward = having({ id: "onward", onclick: () => jump(frame + 1) }, element("button", "", "Next"));
const again = button("again", "Start again…", () => askToErase(true));
const spare = button("spare", "Keep my answers", () => askToErase(false));
const erasing = element("div", "", spare, button("erase", "Erase them", restart));
byId("why").after(having({ id: "quiz" }, element("div", "", asking, onward, again, erasing, verdict)));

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
  return befores.flatMap((before) =>
    upstreams.flatMap((upstream) => locals.map((local) => before + upstream * local)),
  );
}

// Go on to the next question. `slip` counts only if this was the first try.
function closeQuestion(slip) {
  tries[answered] ??= slip;
  answered += 1;
}

function check() {
  const open = questions[answered];
  const typed = entry.value.trim();
  const given = readNumber(typed, open.right);
  if (given === undefined) {
    const complaint = typed ? `“${typed}” is not a number. ` : "";
    return respond("", `${complaint}Write one such as 0.25, −1/4 or 2e-3.`);
  }
  const fromOwnNumbers = open.kind === "grad" ? followThrough(open.step) : [];
  const result = judge(given, open.right, [...open.followed, ...fromOwnNumbers]);
  if (result === "vague")
    return respond(
      "",
      "It is small, but it is not 0. Give more figures, as in 2.5e-6. This try does not count.",
    );
  if (result === "right") {
    accepted[answered] = given;
    closeQuestion("");
    return respond("right", `✓ Right: ${asked(open)} = ${answerTo(open)}.`);
  }
  // `short` has the right number rounded to too few digits. A real slip is the better explanation.
  const cause = causeOf(given, open.slips) || causeOf(given, open.short);
  const words = `${asked(open)} is not ${typed}. ${cause}`.trim();
  tries[answered] ??= words;
  respond("wrong", `✗ ${words} Try again.`);
}

function reveal(event) {
  const open = questions[answered];
  const rule = open.kind === "local" && open.step.rule ? `${open.step.rule} = ` : "";
  closeQuestion(`${asked(open)} was shown.`);
  respond("shown", `The answer was ${asked(open)} = ${rule}${answerTo(open)}.`);
  if (!event.detail) return; // A key pressed it.
  // A phone may report a double tap as two single ones.
  const pressed = byId("reveal");
  pressed.disabled = true;
  setTimeout(() => {
    pressed.disabled = false;
  }, DOUBLE_TAP);
}

// `kind` is "right", "wrong" or "shown", or "" for a try that does not count.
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
  if (isAsking) spare.focus();
  else again.focus();
}

function restart() {
  answered = 0;
  tries = [];
  accepted = [];
  feedback = null;
  keep();
  jump(TURN);
}

function tellQuestion({ kind, step, given }) {
  const { node, input } = step;
  const counter = `Question ${answered + 1} of ${questions.length}`;
  const upstream = numberTile("grad", "upstream", step.upstream, slope(root, node));
  const timesLocal = (number) => afterSign("×", numberTile("local", "local", number, localSlope(step)));
  if (kind === "local") {
    const headline = `What is the local derivative of ${called(node)} by ${called(input)}?`;
    return { counter, headline, tiles: [upstream, timesLocal("?")], why: given };
  }
  const gradient = afterSign("⇒", numberTile("grad", "gradient", "?", slope(root, input)));
  const which = input.arrivals.length > 1 ? "last" : "only";
  const earlier = step.before === "0" ? "" : `Its other uses have already passed back ${shown(step.before)}.`;
  return {
    counter,
    headline: `What is the whole gradient of ${called(root)} at ${called(input)}?`,
    tiles: [upstream, timesLocal(step.local), gradient],
    why: `This is the ${which} edge back to ${called(input)}. ${earlier}`,
  };
}

function tellScore() {
  const ledger = [];
  for (const [k, slip] of tries.entries()) {
    const onclick = () => jump(questions[k].step.frame);
    if (slip) ledger.push(having({ onclick }, element("button", "slip", slip)));
  }
  const right = tries.length - ledger.length;
  const percent = Math.round((100 * right) / questions.length);
  return {
    counter: "Done",
    headline: `You scored ${right} of ${questions.length} (${percent}%).`,
    tiles: [],
    why: ledger.length
      ? "Only first tries count. These were missed, and each leads back to its step."
      : "Every answer was right at the first try.",
    ledger,
  };
}

function tellRules() {
  const rules = "Three decimal places or three significant figures are enough, and only a first try scores.";
  return {
    counter: "Quiz",
    headline: `Find the gradient of ${called(root)} at every node.`,
    tiles: tellTurn().tiles,
    why: `There are ${questions.length} questions. ${rules}`,
  };
}

function tellBetweenQuestions() {
  if (frame === LAST) return tellScore();
  return frame === TURN ? tellRules() : tell();
}

// Show the box, the buttons and the feedback that go with this frame, and with its `open` question if it has
// one.
function showQuizControls(open) {
  if (feedback?.frame !== frame) feedback = null;
  const hadFocus = byId("quiz").contains(document.activeElement);
  asking.hidden = !open;
  onward.hidden = Boolean(open) || frame < TURN || frame === LAST;
  onward.textContent = frame === TURN ? "Begin" : "Next";
  const mayStartAgain = frame === TURN || frame === LAST || feedback?.kind === "resumed";
  again.hidden = !tries.length || !mayStartAgain;
  erasing.hidden = true;
  verdict.className = feedback?.kind ?? "";
  verdict.textContent = feedback?.words ?? "";
  if (open) {
    question.textContent = `${asked(open)} =`;
    entry.focus();
  } else if (hadFocus) {
    onward.focus();
  }
}

guide = {
  reach: () => questions[answered]?.step.frame ?? LAST,
  opening: resume,
  present() {
    const open = questions[answered]?.step.frame === frame ? questions[answered] : null;
    const localsToCome = questions.slice(answered).filter(({ kind }) => kind === "local");
    const secret = new Set(localsToCome.map(({ step }) => step));
    withheld = open ? open.step.index : Infinity;
    showQuizControls(open);
    if (!open) return { story: tellBetweenQuestions(), lit: { ...action(), secret } };
    pause();
    const { step } = open;
    return { story: tellQuestion(open), lit: { from: [step.node], to: [step.input], edges: [step], secret } };
  },
};

entry.addEventListener("keydown", (event) => {
  // The page's own keys would take a minus or a zero. With nothing typed, the arrows still step.
  if (entry.value || !event.key.startsWith("Arrow")) event.stopPropagation();
  if (event.key !== "Enter") return;
  event.preventDefault(); // or it would press the button that takes the focus
  check();
});

// quiz.css hides the picture, which holds every answer. By the next paint, the first frame has taken them
// out.
byId("stage").style.visibility = "visible";
