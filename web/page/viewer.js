// The pane that shows the stepper, a picture or a report, and the site's end of the messages with frame.js
// inside it. Python's HTML goes only into that sandboxed frame, because code that was run can make Python
// reply with anything.

import { byId } from "./elements.js";
import { keepAnswers, keyOf, recallAnswers } from "./quizzes.js";

/**
 * @param {object} site
 * @param {() => number} site.position where a stepper should open
 * @param {(node: number | undefined) => void} site.reached hears of the node at work in each frame
 * @param {(position: number) => void} site.moved hears of each move by the reader
 */
export function makeViewer(site) {
  const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("#view iframe"));
  let shown = "";
  let keepsCamera = false;
  // Each page that is sent has a number, so that a late message about an earlier one can be told apart.
  let serial = 0;
  let opened = 0; // the number of the last page that has reported

  function send() {
    const progress = recallAnswers(keyOf(shown));
    const message = { page: shown, keepsCamera, serial, position: site.position(), progress };
    frame.contentWindow?.postMessage(message, "*");
  }

  // Another tab has moved on in the same quiz. Without its answers, our next one would replace them.
  addEventListener("storage", ({ key }) => {
    if (key !== keyOf(shown)) return;
    serial += 1;
    send();
  });

  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow) return;
    if (data.listening) return send();
    if (data.serial !== serial) return;
    if (typeof data.progress === "string" && keyOf(shown)) return keepAnswers(keyOf(shown), data.progress);
    site.reached(data.node);
    // Opening is no move: a pass that is short while its formula is retyped must not lose the place.
    if (opened === serial) site.moved(Number(data.position) || 0);
    opened = serial;
  });

  return {
    /**
     * Show a reply's page, or its note. The page that is there already is left to play on, unless it is to
     * `restart`.
     * @param {import("./types").Reply} reply
     * @param {{ restart: boolean, keepCamera: boolean }} how
     */
    show({ page = "", note = "" }, { restart, keepCamera }) {
      byId("note").textContent = note;
      byId("view").classList.remove("stale");
      byId("view").classList.toggle("empty", !page);
      if (page === shown && !restart) return;
      shown = page;
      keepsCamera = keepCamera;
      serial += 1;
      send();
    },
  };
}
