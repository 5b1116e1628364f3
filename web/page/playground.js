// The Playground tab: the notebook's page, joined to glue/playground.py. It is fetched when the tab is first
// opened.

import { style, View } from "playground-page"; // The build takes this from nn/widget/page.
import { byId, element } from "./elements.js";
import { fresh } from "./link.js";
import { Python } from "./python.js";

/** @import { PlaygroundHost, PlaygroundReply, Visit } from "./types" */

/** @param {string} base64 */
function decode(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @type {(site: PlaygroundHost) => Visit} */
export function start(site) {
  let link = ""; // the settings of the run
  // The site's styles stop at a shadow root, so the page looks as it does in a notebook.
  const shadow = byId("playground").attachShadow({ mode: "open" });
  shadow.append(element("style", {}, style));

  class SiteView extends View {
    static WAITING = "Working…";

    /** @param {string} code */
    showCode(code) {
      site.runCode(code);
    }

    /** The site's policy allows the stepper's script only in frame.html. @param {string} page */
    stepperFrame(page) {
      const frame = element("iframe", {
        title: "Stepper",
        src: "frame.html",
        sandbox: "allow-scripts",
        allow: "fullscreen *",
      });
      frame.onload = () => frame.contentWindow?.postMessage({ page, position: 0, serial: 1 }, "*");
      return frame;
    }
  }

  // It has a Python of its own, because stopping a program ends the Python that runs it.
  const python = new Python({
    changed() {
      byId("playground-progress").value = String(0.7 * python.progress); // The rest is for NumPy.
    },
    printed() {},
    answered(_, answer) {
      const reply = /** @type {PlaygroundReply} */ (answer);
      byId("playground-status").hidden = true;
      if (reply.error) {
        view?.lose({ title: "The playground has stopped.", text: reply.error });
        if (!view?.scene)
          byId("refusal").textContent = `${reply.error} Reload the page to start the playground.`;
        return;
      }
      if (reply.scene && reply.link) {
        byId("refusal").textContent = reply.refused?.join("\n") ?? "";
        link = reply.link;
        site.linked(link);
      }
      view?.receive(reply, reply.buffers?.map(decode));
    },
  });

  // This stands in for the notebook's widget model.
  const model = {
    on() {},
    send: (/** @type {object} */ request) => python.ask({ ...fresh("playground", link), ...request }),
  };
  /** @type {SiteView | undefined} */
  let view;

  // `wanted` is the link to open, or undefined when another tab is opened.
  return (wanted, advice = "") => {
    if (advice) byId("lesson").textContent = advice; // The run may have a lesson's settings already.
    if (wanted === link && view) return;
    view?.ask({ do: "play", on: false }); // It is going out of sight, or starting again.
    if (wanted === undefined) return;
    link = wanted;
    byId("lesson").textContent = advice;
    view?.closeSheet();
    view?.ask({ do: "open", text: link });
    view ??= new SiteView(model, shadow); // A new one asks to open by itself.
  };
}
