// Reading and judging a typed number, for the quiz, by the rule that marks a worksheet.
//
// The rule is in sheets/slips.py, and its patterns and constants arrive from there. The functions here have
// the same names as those there, and a test holds them to the same results.

const RULE = recording.quiz.rule;

// Return typed text with one spelling of each digit and sign, and without what surrounds its number.
function bareText(typed) {
  let text = typed.replace(/\p{Cf}/gu, ""); // invisible characters
  text = text.replace(/[¼-¾⅐-⅞]/g, (fraction) => ` ${fraction.normalize("NFKC")}`); // 1½ is not 11/2.
  text = text.replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&");
  text = [...text].map((letter) => RULE.spellings[letter] ?? letter).join("");
  text = text.normalize("NFKC").split(/[=≈]/).pop(); // Of a line of working, the end is the answer.
  text = text.toLowerCase().replace(/\s+/g, " ").trim();
  text = text.replace(RegExp(RULE.before), "").replace(RegExp(RULE.after), "");
  return text.replace(/^\((-.*)\)$/, "$1"); // a negative number in brackets
}

// Return the number in a text, or undefined.
// A comma is a decimal point, unless reading it as a mark of thousands comes closer to `near`.
function readNumber(typed, near) {
  const text = bareText(typed);
  const readings = [text];
  if (/^[-+]?[1-9]\d*(,\d{3})+(\.\d*)?$/.test(text)) readings.push(text.replaceAll(",", ""));
  const numbers = readings.flatMap((reading) => {
    const found = reading.replaceAll(",", ".").match(`^(?:${RULE.number})$`)?.groups;
    if (!found) return [];
    const numerator = Number(`${found.above}e${found.power ?? 0}`);
    const size = Number(found.whole ?? 0) + numerator / Number(found.below ?? 1);
    return [found.sign === "-" ? -size : size];
  });
  return numbers.filter(Number.isFinite).sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0];
}

// Half a unit in the third figure or, under 1, in the third decimal place. A tie may be rounded either way.
function tolerance(right) {
  const place = Math.abs(right) >= 1 ? Math.floor(Math.log10(Math.abs(right))) - 2 : -3;
  return 0.500001 * 10 ** place;
}

const hasWrongSign = (given, right) => given * right < 0 && Math.abs(right) > RULE.noise;
const agrees = (given, right) =>
  Number.isFinite(right) && !hasWrongSign(given, right) && Math.abs(given - right) <= tolerance(right);

// Return the cause of the slip that gives this number, or "" if none does or several do.
function causeOf(given, slips) {
  const causes = new Set(slips.filter(([number]) => agrees(given, number)).map(([, cause]) => cause));
  return causes.size === 1 ? [...causes][0] : "";
}

// Return "right", "wrong" or "vague". `followed` lists other answers that count as right: those that a
// student gets by working on from rounded numbers.
// An answer is vague if it agrees only because the true number rounds to 0.000.
function judge(given, right, followed) {
  if (hasWrongSign(given, right)) return "wrong";
  const isTiny = agrees(0, right) && Math.abs(right) > RULE.noise;
  const isFarOff = Math.abs(given - right) > Math.abs(right) / 2;
  if (agrees(given, right)) return isTiny && isFarOff ? "vague" : "right";
  return given !== 0 && followed.some((number) => agrees(given, number)) ? "right" : "wrong";
}
