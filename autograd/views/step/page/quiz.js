// The quiz: a frame's gradients are held back until its questions are answered.
//
// Each question arrives with its right and wrong numbers, their tolerances and the causes. Only a first try scores.

const questions = recording.quiz.questions.map((question) => ({ ...question, step: steps[question.step] }));
const asked = ({ kind, step }) => (kind === "local" ? localSlope(step) : slope(root, step.input));
const answerTo = ({ kind, step }) => shown(kind === "local" ? step.local : step.after);
let answered = 0; // how many questions are behind us
let tries = []; // for each question that was tried, what was wrong with the first try, or ""
let feedback = null; // on the last try, until the frame changes
if (window.stepperHost?.progress) [answered, tries] = window.stepperHost.progress;

const entry = Object.assign(element("input", ""), { id: "answer", autocomplete: "off", autocapitalize: "off", spellcheck: false, maxLength: 100, enterKeyHint: "go" });
const question = Object.assign(element("label", ""), { htmlFor: "answer" });
const verdict = Object.assign(element("p", ""), { id: "feedback" });
const button = (id, words, onclick) => Object.assign(element("button", "", words), { id, onclick });
const asking = element("div", "", question, entry, button("check", "Check", check), button("reveal", "Show me", reveal));
const onward = button("onward", "Next", () => (frame === LAST ? restart() : jump(frame + 1)));
byId("why").after(Object.assign(element("div", "", asking, onward, verdict), { id: "quiz" }));

// Return each number that a text could mean. A comma is a decimal point, and may also mark thousands.
function readings(typed) {
  const halves = typed.replace(/[¼-¾⅐-⅞]/g, (half) => ` ${half.normalize("NFKC")}`).replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&");
  const plain = [...halves].map((letter) => recording.quiz.spellings[letter] ?? letter).join("");
  const text = plain.toLowerCase().split(/[=≈]/).pop().replace(/\s+/g, " ").trim().replace(/^\((-.*)\)$/, "$1");
  const texts = /^[-+]?[1-9]\d*(,\d{3})+(\.\d*)?$/.test(text) ? [text, text.replaceAll(",", "")] : [text];
  return texts.flatMap((reading) => {
    const found = reading.replaceAll(",", ".").match(`^(?:${recording.quiz.number})$`)?.groups;
    if (!found) return [];
    const size = Number(found.whole ?? 0) + Number(`${found.above}e${found.power ?? 0}`) / Number(found.below ?? 1);
    return Number.isFinite(size) ? [found.sign === "-" ? -size : size] : [];
  });
}

function check() {
  const open = questions[answered], typed = entry.value.trim(), off = (a, b) => Math.abs(a - b);
  const [given] = readings(typed).sort((a, b) => off(a, open.right[0][0]) - off(b, open.right[0][0]));
  const agrees = ([number, tolerance]) => off(given, number) <= tolerance;
  if (given === undefined) return respond("", `${typed ? `“${typed}” is not a number. ` : ""}Write one such as 0.25, −1/4 or 2e-3.`);
  if (open.right.some(agrees)) {
    tries[answered++] ??= "";
    return respond("right", `✓ Right: ${asked(open)} = ${answerTo(open)}.`);
  }
  const [slip] = open.slips.filter(agrees).sort((a, b) => off(given, a[0]) - off(given, b[0]));
  const words = `${asked(open)} is not ${typed}. ${slip?.[2] ?? ""}`.trim();
  tries[answered] ??= words;
  respond("wrong", `✗ ${words} Try again.`);
}

function reveal() {
  const open = questions[answered], rule = open.kind === "local" && open.step.rule ? `${open.step.rule} = ` : "";
  tries[answered++] ??= `${asked(open)} was shown.`;
  respond("shown", `The answer was ${asked(open)} = ${rule}${answerTo(open)}.`);
}

function respond(kind, words) {
  feedback = { kind, words, frame };
  if (kind === "right" || kind === "shown") entry.value = "";
  show(frame);
  if (asking.hidden) onward.focus();
  else entry.select();
}

function restart() {
  [answered, tries] = [0, []];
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

// A link's label is its local derivative.
const labels = steps.filter((step) => step.link).flatMap((step) => marks.get(step.link).values.map((label) => [step, label, label[1]]));

guide = {
  reach: () => questions[answered]?.step.frame ?? LAST,
  progress: () => [answered, tries],
  present() {
    const open = questions[answered]?.step.frame === frame ? questions[answered] : null;
    const secret = new Set(questions.slice(answered).filter(({ kind }) => kind === "local").map(({ step }) => step));
    for (const [step, label, words] of labels) label[1] = secret.has(step) ? " × ?" : words;
    if (feedback?.frame !== frame) feedback = null;
    const focused = byId("quiz").contains(document.activeElement);
    [asking.hidden, onward.hidden] = [!open, Boolean(open) || frame < TURN];
    onward.textContent = frame === LAST ? "Take it again" : frame === TURN ? "Begin" : "Next";
    [verdict.className, verdict.textContent] = [feedback?.kind ?? "", feedback?.words ?? ""];
    if (open) entry.focus();
    else if (focused) onward.focus();
    if (!open) return [frame === LAST ? tellScore() : frame === TURN ? tellRules() : tell(), action()];
    pause();
    known = frame - 1;
    question.textContent = `${asked(open)} =`;
    return [tellQuestion(open), { from: [open.step.node], to: [open.step.input], edges: [open.step] }];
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
