// Gets what is loaded only when it is wanted. The book's own files are scripts that hand over their content,
// because a page that is opened from a disk may fetch nothing else.

function loadScript(src) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src });
    script.onload = () =>
      script.content ? resolve(script.content) : reject(new Error(`The book's file ${src} is damaged.`));
    script.onerror = () => reject(new Error(`The book's file ${src} did not load.`));
    document.head.append(script);
    script.remove();
  });
}

async function unpackFile(script, onBytes) {
  const bytes = fromBase64(await loadScript(script));
  onBytes(bytes.length);
  return new Blob([bytes]);
}

async function fetchFile(url, onBytes) {
  const counter = new TransformStream({
    transform(chunk, stream) {
      onBytes(chunk.length);
      stream.enqueue(chunk);
    },
  });
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    return await new Response(response.body.pipeThrough(counter)).blob();
  } catch (error) {
    throw new Error(
      `${url} could not be fetched (${error.message}). Check the connection, or build the book with --offline.`,
    );
  }
}

// Gives a blob for each name.
async function loadFiles(sources, onProgress = () => {}) {
  const entries = Object.entries(sources);
  const expected = 1e6 * entries.reduce((sum, [, source]) => sum + source.megabytes, 0);
  let received = 0;
  const count = (bytes) => onProgress(Math.min((received += bytes) / expected, 1));
  const load = ({ script, url }) => (script ? unpackFile(script, count) : fetchFile(url, count));
  return Object.fromEntries(await Promise.all(entries.map(async ([name, source]) => [name, await load(source)])));
}
