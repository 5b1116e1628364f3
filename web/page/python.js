// The page's end of worker.js, where Python runs. It works on one request at a time, and of those that wait,
// only the newest.

/** @import { Reply, Request } from "./types" */

export class Python {
  /** @type {Worker | undefined} */ #worker;
  /** @type {Request | undefined} */ #running;
  /** @type {Request | undefined} */ #waiting;
  ready = false;
  /** How much of Python has been downloaded, from 0 to 1. */
  progress = 0;

  /**
   * @param {object} listener
   * @param {() => void} listener.changed
   * @param {(text: string) => void} listener.printed
   * @param {(request: Request, reply: Reply) => void} listener.answered
   */
  constructor(listener) {
    this.listener = listener;
  }

  get busy() {
    return Boolean(this.#running ?? this.#waiting);
  }

  get loading() {
    return Boolean(this.#worker) && !this.ready;
  }

  start() {
    if (this.#worker) return;
    // A worker made from a blob is bound by this page's content security policy. One made from a file is not.
    const source = `import ${JSON.stringify(new URL("worker.js", location.href))};`;
    const script = new Blob([source], { type: "text/javascript" });
    this.#worker = new Worker(URL.createObjectURL(script), { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#hear(data);
    this.#worker.onerror = (event) => this.#hear({ failed: event.message ?? "its script did not load" });
    this.listener.changed();
  }

  /** @param {Request} request */
  ask(request) {
    this.#waiting = request;
    this.start();
    this.#next();
  }

  /** Drop what was asked. Running Python can be stopped only with its worker, so a new one starts. */
  stop() {
    if (this.#running) this.#end();
    this.#waiting = undefined;
    this.start();
    this.listener.changed();
  }

  #end() {
    if (this.#worker) {
      this.#worker.onmessage = null;
      this.#worker.onerror = null;
      this.#worker.terminate();
    }
    this.#worker = undefined;
    this.#running = undefined;
    this.#waiting = undefined;
    this.ready = false;
    this.progress = 0;
  }

  #next() {
    if (this.ready && this.#waiting && !this.#running) {
      this.#running = this.#waiting;
      this.#waiting = undefined;
      this.#worker?.postMessage(this.#running);
    }
    this.listener.changed();
  }

  /**
   * @param {{ progress?: number, ready?: true, printed?: string, reply?: Reply, failed?: string }} message
   */
  #hear({ progress, ready, printed, reply, failed }) {
    const request = this.#running ?? this.#waiting;
    if (printed !== undefined) return this.listener.printed(printed);
    if (progress) this.progress = progress;
    if (ready) this.ready = true;
    if (failed) {
      const cause = failed.trim().split("\n").at(-1);
      reply = {
        error: this.ready
          ? `Python broke down (${cause}). Calls or objects that are nested very deeply can do that.`
          : `Python could not be loaded (${cause}). Check the connection, and try again.`,
      };
      this.#end();
    }
    if (reply) this.#running = undefined;
    this.#next();
    if (reply && request) this.listener.answered(request, reply);
  }
}
