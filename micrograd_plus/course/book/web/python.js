// Python, in a worker. One that is made from a data: address has no origin, so the code in it can reach
// neither the page nor what the browser keeps for it. Whatever it sends back is treated as a stranger's.

class Stopped extends Error {}

const python = {
  worker: null,
  ready: null, // a promise that the worker has started
  queue: Promise.resolve(),
  stopping: new AbortController(),
  isBusy: false,
  isUsed: false,
  onStatus() {},

  loadFiles: once(() => loadFiles(BOOK.python, (share) => python.onStatus("Loading Python…", share))),

  // Requests take turns. onStatus gets a few words and, if it is known, the share that is done.
  ask(request, onMessage, onStatus) {
    const { signal } = this.stopping;
    const stopped = new Promise((_, reject) => signal.addEventListener("abort", () => reject(new Stopped())));
    onStatus("Waiting for the code that is running…");
    const turn = this.queue.then(async () => {
      if (signal.aborted) return;
      this.onStatus = (...status) => signal.aborted || onStatus(...status);
      this.onStatus(this.worker ? "Starting Python…" : "Loading Python…");
      await Promise.race([this.start(), stopped]);
      this.onStatus("Running…");
      this.isBusy = this.isUsed = true;
      await Promise.race([this.exchange(JSON.stringify(request), onMessage), stopped]);
      this.isBusy = false;
    });
    this.queue = turn.catch(() => {});
    return Promise.race([turn, stopped]);
  },

  start() {
    return (this.ready ??= this.newWorker().catch((error) => {
      this.discard();
      throw new Error(`Python could not start. ${error.message}`);
    }));
  },

  async newWorker() {
    const files = await this.loadFiles();
    this.onStatus("Starting Python…");
    const source = encodeURIComponent(`(${pythonWorker})()`);
    this.worker = new Worker(`data:text/javascript,${source}`, { type: "module" });
    await this.exchange({ files, folder: BOOK.pyodideFolder, isBundled: BOOK.isBundled }, () => {});
  },

  exchange(request, onMessage) {
    return new Promise((resolve, reject) => {
      const crash = (text) => {
        this.discard();
        const question = /call stack|recursion/i.test(text) ? " Does a method call itself without end?" : "";
        reject(new Error(`Python broke down (${text}), and will start afresh at the next run.${question}`));
      };
      this.worker.onerror = (event) => crash(event.message ?? "the browser would not run it");
      this.worker.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.kind === "crashed") crash(message.text);
        else if (message.kind !== "done") onMessage(message);
        else {
          this.worker.onmessage = null;
          resolve();
        }
      };
      this.worker.postMessage(request);
    });
  },

  discard() {
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    Object.assign(this, { worker: null, ready: null, isBusy: false, isUsed: false });
  },

  // Only ending its worker stops an endless loop. The next one starts at once, while the reader mends the code.
  stop() {
    this.stopping.abort();
    this.stopping = new AbortController();
    if (!this.isBusy) return;
    this.discard();
    this.start().catch(() => {}); // the next run tries again, and says why
  },

  // The next request gets a worker in which nothing has run.
  retire() {
    if (this.isUsed) this.discard();
  },
};
