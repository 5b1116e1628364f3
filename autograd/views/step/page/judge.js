// Reading and judging a typed number, for the quiz, by the rule that marks a worksheet.
//
// The rule is in sheets/slips.py, and its patterns and constants arrive from there. The functions here have the same
// names as those there, and a test holds them to the same results.

const RULE = recording.quiz.rule;

// Return the number in a text, or undefined. A comma is a decimal point, unless thousands are closer to `near`.
function readNumber(typed, near) {
  let text = typed.replace(/\p{Cf}/gu, "").replace(/[¼-¾⅐-⅞]/g, (half) => ` ${half.normalize("NFKC")}`);
  text = [...text.replace(/[⁻⁰¹²³⁴-⁹]+/g, "^$&")].map((letter) => RULE.spellings[letter] ?? letter).join("");
  text = text.normalize("NFKC").split(/[=≈]/).pop().toLowerCase().replace(/\s+/g, " ").trim();
  text = text.replace(RegExp(RULE.before), "").replace(RegExp(RULE.after), "").replace(/^\((-.*)\)$/, "$1");
  const readings = /^[-+]?[1-9]\d*(,\d{3})+(\.\d*)?$/.test(text) ? [text, text.replaceAll(",", "")] : [text];
  const numbers = readings.flatMap((reading) => {
    const found = reading.replaceAll(",", ".").match(`^(?:${RULE.number})$`)?.groups;
    if (!found) return [];
    const size = Number(found.whole ?? 0) + Number(`${found.above}e${found.power ?? 0}`) / Number(found.below ?? 1);
    return [found.sign === "-" ? -size : size];
  });
  return numbers.filter(Number.isFinite).sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0];
}

function tolerance(right) {
  const place = Math.abs(right) >= 1 ? Math.floor(Math.log10(Math.abs(right))) - 2 : -3;
  return 0.500001 * 10 ** place;
}

const hasWrongSign = (given, right) => given * right < 0 && Math.abs(right) > RULE.noise;
const agrees = (given, right) => Number.isFinite(right) && !hasWrongSign(given, right) && Math.abs(given - right) <= tolerance(right);

function causeOf(given, slips) {
  const causes = new Set(slips.filter(([number]) => agrees(given, number)).map(([, cause]) => cause));
  return causes.size === 1 ? [...causes][0] : "";
}

// Return "right", "wrong" or "vague". `followed` has what the answer comes to from rounded numbers.
// An answer is vague if it agrees only because the true number rounds to 0.000.
function judge(given, right, followed) {
  if (hasWrongSign(given, right)) return "wrong";
  const isTiny = agrees(0, right) && Math.abs(right) > RULE.noise;
  const isFarOff = Math.abs(given - right) > Math.abs(right) / 2;
  if (agrees(given, right)) return isTiny && isFarOff ? "vague" : "right";
  return given !== 0 && followed.some((number) => agrees(given, number)) ? "right" : "wrong";
}
