// Inside the stepper's frame: write each page that viewer.js sends over the last, and keep the reader's
// place.

// The site follows the system's theme. In a narrow frame, the picture needs the room of the list of nodes.
const FITTING = `<style>
  #theme { display: none; }
  @media (max-width: 1100px) { body > aside { display: none; } }
  @media (max-width: 760px) and (min-height: 481px) { body:has(#stage) { grid-template-rows: auto minmax(14rem, 1fr) auto 0; min-height: 100dvh; } }
</style>`;

let latest = 0; // The first page is sent both at once and when we say that we are listening.

/**
 * @param {MessageEvent<{ page: string, position: number, progress?: string, keepsCamera: boolean, serial:
 * number }>} event
 */
function replace({ source, data: { page, position, progress, keepsCamera, serial } }) {
  if (source !== parent || serial === latest) return;
  latest = serial;
  const view = window.stepperHost?.leave?.();
  window.stepperHost = {
    position,
    progress,
    view: keepsCamera ? view : undefined,
    moved: (position, node) => parent.postMessage({ position, node, serial }, "*"),
    keep: (progress) => parent.postMessage({ progress, serial }, "*"),
  };
  document.open(); // This drops every listener, ours too.
  // This document has the same policy already, and each copy would be checked for ever after.
  const withoutPolicy = page.replace(/<meta http-equiv[^>]*>/, "");
  document.write(withoutPolicy.replace("</head>", `${FITTING}</head>`));
  document.close();
  addEventListener("message", replace);
}

// Only in a sandbox, where the frame has no origin. Otherwise any site could frame this file and run code as
// its host.
if (origin === "null") {
  addEventListener("message", replace);
  parent.postMessage({ listening: true }, "*");
}
