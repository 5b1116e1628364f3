// The editor of the tabs Python and Your engine. It is CodeMirror, and main.js can light its lines.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Compartment, EditorState } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/**
 * @param {HTMLElement} parent
 * @param {{ edited(text: string): void, run(): void }} listener
 */
export function makeEditor(parent, listener) {
  const lit = new Compartment();
  const view = new EditorView({ parent });
  const run = () => {
    listener.run();
    return true;
  };
  const extensions = [
    lineNumbers(),
    history(),
    python(),
    indentUnit.of("    "),
    indentOnInput(),
    bracketMatching(),
    syntaxHighlighting(classHighlighter),
    // With these two, a link cannot hide code off the edge or behind invisible characters.
    highlightSpecialChars(),
    EditorView.lineWrapping,
    keymap.of([
      { key: "Mod-Enter", run },
      { key: "Shift-Enter", run },
      indentWithTab,
      ...defaultKeymap,
      ...historyKeymap,
    ]),
    EditorView.contentAttributes.of({ "aria-label": "Python code", "aria-describedby": "keys" }),
    EditorView.updateListener.of((update) => {
      // The listener lights lines, which CodeMirror does not allow in the middle of an update.
      if (update.docChanged) queueMicrotask(() => listener.edited(view.state.doc.toString()));
    }),
    lit.of([]),
  ];

  return {
    /** @param {string} doc */
    load: (doc) => view.setState(EditorState.create({ doc, extensions })),

    /**
     * Light the lines of these numbers, and bring the first of them into view.
     * @type {(numbers: number[], kind?: string) => void}
     */
    light(numbers, kind = "lit") {
      const { doc } = view.state;
      const lines = numbers
        .filter((number) => number >= 1 && number <= doc.lines)
        .map((number) => doc.line(number));
      const ranges = lines.map((line) => Decoration.line({ class: kind }).range(line.from));
      const marks = Decoration.set(ranges, true);
      view.dispatch({ effects: lit.reconfigure(EditorView.decorations.of(marks)) });
      if (!lines.length) return;
      // Scroll the editor alone. On a phone, the page must stay at the stepper.
      const { top } = view.lineBlockAt(lines[0].from);
      const { bottom } = view.lineBlockAt(lines[lines.length - 1].from);
      const box = view.scrollDOM;
      // Move as little as leaves 32 pixels below the lines and 16 above. If both cannot be had, the top wins.
      box.scrollTop = Math.min(Math.max(box.scrollTop, bottom + 32 - box.clientHeight), top - 16);
    },
  };
}
