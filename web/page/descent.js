// What the formula's panel shows of gradient descent: the loss at each step so far, and a word on the last
// step.

import { byId, element } from "./elements.js";

/** @import { Reply } from "./types" */
/** @typedef {Pick<Reply, "root" | "value" | "loss" | "expectedFall">} Place */

/** A fall that is expected to be under this share of the loss, or of 1, may be lost in rounding. */
const ROUNDING = 1e-12;

/** Return a sentence on the last step, and whether its rate was too high. @param {Place[]} places */
export function verdict(places) {
  if (places.length < 2) return { text: "", tooHigh: false };
  const [before, after] = places.slice(-2);
  const loss = Number(before.loss);
  const fell = Number(after.loss) < loss;
  const tooHigh = !fell && Number(before.expectedFall) > ROUNDING * Math.max(1, Math.abs(loss));
  const text = `${before.root} was ${before.value}, and is now ${after.value}.`;
  const advice = "The rate is too high: the step went past the low point. Reset, and try a lower one.";
  return { text: tooHigh ? `${text} ${advice}` : text, tooHigh };
}

/** List the losses, and draw them as a curve. @param {Place[]} places */
export function showLosses(places) {
  byId("losses").hidden = places.length < 2;
  byId("reset").hidden = places.length < 2;
  const list = byId("loss-list");
  list.replaceChildren(
    ...places.map(({ value = "" }, step) => element("li", {}, element("small", {}, `step ${step}`), value)),
  );
  list.scrollTop = list.scrollHeight;

  const losses = places.map(({ loss }) => Number(loss)).filter(Number.isFinite);
  const lowest = Math.min(...losses);
  const range = Math.max(...losses) - lowest;
  // The picture is a unit square, with the highest loss at the top.
  const points = losses.map((loss, step) => {
    const across = step / Math.max(1, losses.length - 1);
    const down = range ? 1 - (loss - lowest) / range : 0.5;
    return `${across},${down}`;
  });
  byId("loss-curve").setAttribute("points", points.join(" "));
  // A dot is a line of almost no length, whose round ends stay round when the picture is stretched.
  byId("loss-dots").setAttribute("d", points.map((point) => `M${point}h0.0001`).join(""));
}
