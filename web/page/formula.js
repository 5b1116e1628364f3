// The panel for a formula: its field, a row for each variable, gradient descent, and the chain rule.

import { showLosses, verdict } from "./descent.js";
import { byId, element, fill } from "./elements.js";
import { replaces } from "./kept.js";
import { fresh } from "./link.js";

/** @import { Reply, State, Variable } from "./types" */

/** A longer number would be cut off, exponent first. So it shows rounded until its box is entered. */
const BOX_CHARACTERS = 8;

/**
 * @param {() => State} current
 * @param {(changes: Partial<State>) => void} change
 */
export function makeFormulaPanel(current, change) {
  /** @type {Map<string, ReturnType<typeof makeRow>>} */
  let rows = new Map();
  /**
   * The numbers of variables that have left the formula, as they do while it is retyped.
   * @type {Map<string, string>}
   */
  const parked = new Map();
  /** The reply to the state as it is now, once that has come. @type {Reply | undefined} */
  let latest;
  let stepsOwed = 0; // presses of "Take a step downhill" that wait for a reply
  /**
   * Where descent has been since the formula or a number was last typed.
   * @type {import("./descent.js").Place[]}
   */
  let places = [];
  /** The numbers before its first step. @type {State["numbers"]} */
  let start = [];
  let stepping = false; // A step is taken, and its loss has not yet come.
  /** The formula for which the rate and the fixed variables were chosen. */
  let chosenFor = "";

  function forgetDescent() {
    places = [];
    stepsOwed = 0;
    stepping = false;
    showLosses(places);
  }

  /** @param {Partial<State>} changes */
  function edit(changes) {
    latest = undefined;
    if ("rate" in changes || "fixed" in changes) chosenFor = changes.text ?? current().text;
    change(changes);
  }

  /** @param {[string, string][]} changed */
  const setNumbers = (changed) => edit({ numbers: [...new Map([...current().numbers, ...changed])] });

  /** @param {string} name */
  function makeRow(name) {
    const box = element("input", {
      ariaLabel: name,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: false,
      maxLength: 1000,
    });
    const slider = element("input", { type: "range", ariaLabel: `Slider for ${name}`, max: "0" });
    const learns = element("input", { type: "checkbox", ariaLabel: `${name} learns` });
    const grad = element("td", { className: "grad answer" });
    const rounded = element("span", { ariaHidden: "true" });
    const typed = () => {
      rounded.textContent = "";
      forgetDescent();
      setNumbers([[name, box.value]]);
    };
    box.oninput = typed;
    slider.oninput = () => {
      box.value = slider.value;
      typed();
    };
    learns.onchange = () => {
      const fixed = [...rows.keys()].filter((name) => !rows.get(name)?.learns.checked);
      edit({ fixed });
    };
    const cells = [
      element("td", { className: "number" }, box, rounded),
      element("td", {}, slider),
      grad,
      element("td", { className: "answer" }, learns),
    ];
    const line = element("tr", {}, element("th", { scope: "row" }, name), ...cells);
    return { box, rounded, slider, learns, grad, line };
  }

  /** @type {(row: ReturnType<typeof makeRow>, variable: Variable) => void} */
  function settleRow({ box, rounded, slider, learns }, { name, typed, number, rounded: short = "" }) {
    fill(box, typed);
    rounded.textContent = typed.length > BOX_CHARACTERS ? short : "";
    box.ariaInvalid = String(number === null);
    learns.checked = !current().fixed.includes(name);
    // A slider that is being dragged keeps its range. A new one has none yet, and its max is 0.
    if (number === null || (slider.value === typed && slider.max !== "0")) return;
    // The slider runs to ±5, ±50, ±500 and so on: the first that holds the number, short of overflowing.
    const power = Math.ceil(Math.log10(Math.max(1, Math.abs(number) / 5)));
    const reach = 5 * 10 ** Math.min(300, power);
    Object.assign(slider, { min: -reach, max: reach, step: reach / 100, value: number });
  }

  /** @param {Reply} reply */
  const placeOf = ({ root, value, loss, expectedFall }) => ({ root, value, loss, expectedFall });

  function descend() {
    if (!latest || !stepsOwed) return;
    stepsOwed = latest.descent ? stepsOwed - 1 : 0;
    if (!latest.descent) return;
    if (!places.length) start = current().numbers;
    // The last place is written again, because the rate may have changed since it was reached.
    places = [...places.slice(0, -1), placeOf(latest)];
    stepping = true;
    setNumbers(latest.descent);
  }

  /** @param {NonNullable<Reply["chain"]>[number]} part */
  function paragraph(part) {
    if (typeof part === "string") {
      // A legend breaks only between its definitions, so its other spaces become non-breaking.
      const isLegend = part.startsWith("where ");
      return element("p", {}, isLegend ? part.replace(/(?<![, ]) /g, "\u00a0") : part);
    }
    const cells = part.map(([name, number]) =>
      element("span", {}, element("small", {}, name), element("b", {}, number)),
    );
    return element("p", { className: "path" }, ...cells);
  }

  const field = byId("formula");
  field.oninput = () => {
    byId("marked").replaceChildren(field.value);
    const text = field.value;
    // A formula that is typed over, or mostly rubbed out, gives way to a new one, with settings of its own.
    const isNew = replaces(current().text, text) || text.length < chosenFor.length / 2;
    // Nor does it inherit the numbers that descent reached, which may have run off to 1e16.
    const restored = isNew && places.length ? start : [];
    const numbers = [...new Map([...parked, ...current().numbers, ...restored])];
    forgetDescent();
    if (isNew) {
      const { rate, fixed, wrt } = fresh("formula", text);
      byId("rate").value = rate;
      edit({ text, numbers, rate, fixed, wrt });
    } else edit({ text, numbers });
  };
  byId("reset").onclick = () => {
    forgetDescent();
    setNumbers(start);
    byId("descend").focus();
  };
  byId("rate").oninput = () => edit({ rate: byId("rate").value });
  byId("wrt").onchange = () => edit({ wrt: byId("wrt").value });
  byId("descend").onclick = () => {
    stepsOwed += 1; // A quick second press waits for the gradients at the new place.
    descend();
  };

  return {
    /** Start on another state. */
    load() {
      const { text, rate } = current();
      latest = undefined;
      rows = new Map();
      chosenFor = text;
      forgetDescent();
      parked.clear();
      field.value = text;
      field.ariaInvalid = "false";
      byId("rate").value = rate;
      byId("marked").replaceChildren(text);
      for (const id of ["mistake", "value", "chain"]) byId(id).replaceChildren();
      byId("results").hidden = true;
    },

    /**
     * Show a reply. One that is `behind` the state, as during a drag, leaves the fields alone.
     * @type {(reply: Reply, behind: boolean) => void}
     */
    show(reply, behind) {
      const { error, mark, variables, root, value, chain = [] } = reply;
      const hasOtherVariables =
        variables && variables.map(({ name }) => name).join() !== [...rows.keys()].join();
      if (hasOtherVariables) {
        if (behind) return;
        rows = new Map(variables.map(({ name }) => [name, rows.get(name) ?? makeRow(name)]));
        byId("variables").replaceChildren(...[...rows.values()].map((row) => row.line));
        byId("wrt").replaceChildren(...[...rows.keys()].map((name) => new Option(name)));
      }
      if (variables) {
        byId("results").hidden = false;
        byId("results").classList.toggle("constant", !variables.length);
      }
      byId("results").classList.toggle("stale", Boolean(error));
      if (!error) {
        byId("value").replaceChildren(`${root} = `, element("b", { className: "value" }, value ?? ""));
        byId("chain").replaceChildren(...chain.map(paragraph));
        for (const { name, grad = "" } of variables ?? []) rows.get(name)?.grad.replaceChildren(grad);
      }
      if (behind) return;

      if (variables) {
        for (const [name, typed] of current().numbers) parked.set(name, typed);
        current().numbers = variables.map(({ name, typed }) => [name, typed]);
        for (const variable of variables)
          settleRow(rows.get(variable.name) ?? makeRow(variable.name), variable);
      }
      byId("about-bce").hidden = !field.value.includes("bce(");
      if (reply.wrt) byId("wrt").value = reply.wrt;
      field.ariaInvalid = String(Boolean(error && !variables));
      if (mark) {
        const [before, wrong, after] = mark;
        byId("marked").replaceChildren(before, element("mark", {}, wrong || " "), after);
      } else {
        byId("marked").replaceChildren(field.value);
      }
      byId("mistake").textContent = error ?? "";
      byId("descend").ariaDisabled = String(!reply.descent);
      const stepped = stepping && !error;
      if (stepped) places.push(placeOf(reply));
      stepping = false;
      showLosses(places);
      const { text, tooHigh } = verdict(stepped ? places : []);
      byId("descent").textContent = `${text} ${reply.stuck ?? ""}`.trim();
      byId("descent").classList.toggle("too-high", tooHigh);
      latest = reply;
      descend();
    },
  };
}
