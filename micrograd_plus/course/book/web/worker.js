// This function's source is the whole of the worker, so it can use nothing else on the page. It is first sent
// the runtime's files, and then one request at a time for course/browser/.

function pythonWorker() {
  const tell = (message) => postMessage(JSON.stringify(message));
  let python, answer, isBundled;

  const importBlob = (blob) => import(URL.createObjectURL(new Blob([blob], { type: "text/javascript" })));

  // Freeing a graph recurses once for each node on its longest path. Python breaks that recursion off when its
  // own stack runs low, but here the browser's runs out first, on a sum of a few thousand Values, and that is
  // fatal. So an object that is met too deep is given a reference, and is freed after the others.
  function guardFreeing() {
    const [DEALLOCATOR, DEEPEST] = [52, 50]; // Py_tp_dealloc: one function for all classes written in Python
    const runtime = python._module;
    const index = runtime._PyType_GetSlot(python.runPython("id(type('Any', (), {}))"), DEALLOCATOR);
    const free = runtime.wasmTable.get(index);
    const waiting = [];
    let depth = 0;
    const guarded = runtime.addFunction((object) => {
      if (depth === DEEPEST) {
        runtime._Py_IncRef(object);
        waiting.push(object);
        return;
      }
      depth++;
      free(object);
      while (depth === 1 && waiting.length) runtime._Py_DecRef(waiting.pop());
      depth--;
    }, "vi");
    runtime.wasmTable.set(index, runtime.wasmTable.get(guarded));
  }

  async function start({ files, folder, ...settings }) {
    isBundled = settings.isBundled;
    // Pyodide asks for its files by their addresses. The page has fetched them already.
    const network = fetch;
    self.fetch = async (address, options) => {
      const name = String(address).replace(folder, "").replace(/^numpy-.*/, "numpy");
      const type = name.endsWith(".wasm") ? "application/wasm" : "application/octet-stream";
      return files[name] ? new Response(files[name], { headers: { "Content-Type": type } }) : network(address, options);
    };
    const modules = ["pyodide.mjs", "pyodide.asm.mjs", "graphviz"].map((name) => importBlob(files[name]));
    const [{ loadPyodide }, { default: createPyodideModule }, viz] = await Promise.all(modules);
    let graphviz;
    [python, graphviz] = await Promise.all([
      loadPyodide({ indexURL: folder, createPyodideModule, packages: ["numpy"], stdout() {} }),
      viz.instance(),
    ]);
    guardFreeing();
    const extractDir = python.runPython("import site; site.getsitepackages()[0]");
    for (const name of ["libraries", "package"]) python.unpackArchive(await files[name].arrayBuffer(), "zip", { extractDir });
    const layOut = (source, format, engine) => graphviz.renderString(source, { format, engine });
    answer = python.pyimport("micrograd_plus.course.browser").start((text) => postMessage(text), layOut);
  }

  // Code that lacks a library, such as matplotlib, gets it if the CDN has it, and runs again.
  async function serve(request) {
    for (let missing; (missing = answer(request)) && !isBundled; tell({ kind: "again" })) {
      tell({ kind: "fetching", name: missing });
      const loaded = await python.loadPackagesFromImports(`import ${missing}`, { errorCallback() {} });
      if (!loaded?.length) return;
    }
  }

  onmessage = ({ data }) =>
    (python ? serve(data) : start(data)).then(
      () => tell({ kind: "done" }),
      (error) => tell({ kind: "crashed", text: String(error.message ?? error) }),
    );
}
