// The editor for Python, which can light one line.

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
  const lit = new Compartment(), view = new EditorView({ parent });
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
    keymap.of([{ key: "Mod-Enter", run }, { key: "Shift-Enter", run }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
    EditorView.contentAttributes.of({ "aria-label": "Python code", "aria-describedby": "keys" }),
    EditorView.updateListener.of((update) => update.docChanged && queueMicrotask(() => listener.edited(view.state.doc.toString()))),
    lit.of([]),
  ];

  return {
    /** @param {string} doc */
    load: (doc) => view.setState(EditorState.create({ doc, extensions })),

    /** Light the line of this number, or none. @type {(number?: number, kind?: string) => void} */
    light(number, kind = "lit") {
      const line = number && number <= view.state.doc.lines ? view.state.doc.line(number) : undefined;
      const marks = Decoration.set(line ? Decoration.line({ class: kind }).range(line.from) : []);
      view.dispatch({ effects: lit.reconfigure(EditorView.decorations.of(marks)) });
      if (!line) return;
      // Scroll the editor alone. On a phone, the page must stay at the stepper.
      const { top, bottom } = view.lineBlockAt(line.from), box = view.scrollDOM;
      box.scrollTop = Math.min(Math.max(box.scrollTop, bottom + 32 - box.clientHeight), top - 16);
    },
  };
}
