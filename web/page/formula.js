// The panel for a formula: its field, a row for each variable, gradient descent, and the chain rule.

import { byId, element, fill } from "./elements.js";

/** @import { Reply, State, Variable } from "./types" */

/**
 * @param {() => State} current
 * @param {(changes: Partial<State>) => void} change
 */
export function makeFormulaPanel(current, change) {
  /** @type {Map<string, ReturnType<typeof makeRow>>} */
  let rows = new Map();
  /** The numbers of variables that have left the formula, as they do while it is retyped. @type {Map<string, string>} */
  const parked = new Map();
  /** The reply to the state as it is now, once that has come. @type {Reply | undefined} */
  let latest;
  let stepsOwed = 0, lastStep = "";

  /** @param {Partial<State>} changes */
  function edit(changes) {
    latest = undefined;
    change(changes);
  }

  /** @param {[string, string][]} changed */
  const setNumbers = (changed) => edit({ numbers: [...new Map([...current().numbers, ...changed])] });

  /** @param {string} name */
  function makeRow(name) {
    const box = element("input", { ariaLabel: name, autocomplete: "off", autocapitalize: "off", spellcheck: false, maxLength: 1000 });
    const slider = element("input", { type: "range", ariaLabel: `Slider for ${name}`, max: "0" });
    const learns = element("input", { type: "checkbox", ariaLabel: `${name} learns` });
    const grad = element("td", { className: "grad answer" });
    box.oninput = () => setNumbers([[name, box.value]]);
    slider.oninput = () => {
      box.value = slider.value;
      setNumbers([[name, box.value]]);
    };
    learns.onchange = () => edit({ fixed: [...rows].filter(([, row]) => !row.learns.checked).map(([name]) => name) });
    const cells = [element("td", {}, box), element("td", {}, slider), grad, element("td", { className: "answer" }, learns)];
    return { box, slider, learns, grad, line: element("tr", {}, element("th", { scope: "row" }, name), ...cells) };
  }

  /** @type {(row: ReturnType<typeof makeRow>, variable: Variable) => void} */
  function settleRow({ box, slider, learns }, { name, typed, number }) {
    fill(box, typed);
    box.ariaInvalid = String(number === null);
    learns.checked = !current().fixed.includes(name);
    if (number === null || (slider.value === typed && slider.max !== "0")) return; // A drag keeps its range.
    const reach = 5 * 10 ** Math.min(300, Math.ceil(Math.log10(Math.max(1, Math.abs(number) / 5))));
    Object.assign(slider, { min: -reach, max: reach, step: reach / 100, value: number });
  }

  function descend() {
    if (!latest || !stepsOwed) return;
    stepsOwed = latest.descent ? stepsOwed - 1 : 0;
    if (!latest.descent) return;
    lastStep = `${latest.root} was ${latest.value}`;
    setNumbers(latest.descent);
  }

  /** @param {NonNullable<Reply["chain"]>[number]} part */
  function paragraph(part) {
    // A legend breaks only between its definitions.
    if (typeof part === "string") return element("p", {}, part.startsWith("where ") ? part.replace(/(?<![, ]) /g, "\u00a0") : part);
    const cells = part.map(([name, number]) => element("span", {}, element("small", {}, name), element("b", {}, number)));
    return element("p", { className: "path" }, ...cells);
  }

  const field = byId("formula");
  field.oninput = () => {
    byId("marked").replaceChildren(field.value);
    edit({ text: field.value, numbers: [...new Map([...parked, ...current().numbers])] });
  };
  field.onkeydown = (event) => {
    if (event.key === "Enter") event.preventDefault();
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
      [latest, stepsOwed, rows] = [undefined, 0, new Map()];
      parked.clear();
      [field.value, field.ariaInvalid, byId("rate").value] = [text, "false", rate];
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
      if (variables && String(variables.map(({ name }) => name)) !== String([...rows.keys()])) {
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
        for (const variable of variables) settleRow(rows.get(variable.name) ?? makeRow(variable.name), variable);
      }
      if (reply.wrt) byId("wrt").value = reply.wrt;
      field.ariaInvalid = String(Boolean(error && !variables));
      byId("marked").replaceChildren(...(mark ? [mark[0], element("mark", {}, mark[1] || " "), mark[2]] : [field.value]));
      byId("mistake").textContent = error ?? "";
      byId("descend").ariaDisabled = String(!reply.descent);
      byId("descent").textContent = reply.stuck ?? (lastStep && `${lastStep}, and is now ${value}.`);
      [latest, lastStep] = [reply, ""];
      descend();
    },
  };
}
