// Runs the lessons under Pyodide. The first message names its files, and the rest are questions.

const START = `
from ivtheory.lessons._exported import session

session().answer
`;

/** After a failure, the page ends this worker. @type {Promise<never>} */
const NEVER = new Promise(() => {});

/** @param {string} path */
const inSite = (path) => new URL(`../${path}`, import.meta.url).href;

/**
 * Pyodide waits for ever on some files that do not come, and names none of them. So each is
 * checked as it arrives. A host may also send a page of its own for a file that it lacks.
 * @param {PythonFiles["sizes"]} sizes
 */
function checkEveryFetch(sizes) {
  const fetchUnchecked = fetch;
  const paths = new Map(Object.keys(sizes).map((path) => [inSite(path), path]));
  self.fetch = async (address, options) => {
    const path = paths.get(String(address).split("?")[0]) ?? String(address);
    try {
      const response = await fetchUnchecked(address, options);
      if (!response.ok) throw new Error(`the host answers ${response.status}`);
      const content = await response.arrayBuffer();
      if (path in sizes && content.byteLength !== sizes[path]) throw new Error("it is not whole");
      return new Response(content);
    } catch (error) {
      fail(`cannot fetch ${path}: ${reasonOf(error)}`);
      return NEVER;
    }
  };
}

/** @param {string} path */
const download = async (path) => (await fetch(inSite(path))).arrayBuffer();

/**
 * @param {PythonFiles} files
 * @returns {Promise<(question: string) => string>}
 */
async function start({ runtime, library, packages, sizes }) {
  checkEveryFetch(sizes);
  // Streaming needs a host that knows WebAssembly's media type, and without it Pyodide hangs.
  WebAssembly.instantiateStreaming = async (response, imports) => {
    try {
      return await WebAssembly.instantiate(await (await response).arrayBuffer(), imports);
    } catch (error) {
      fail(error);
      return NEVER;
    }
  };
  const load = async () => {
    const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
      ["pyodide.js", "pyodide.asm.js"].map((name) => import(inSite(runtime + name))),
    );
    return loadPyodide({
      indexURL: inSite(runtime),
      stdLibURL: inSite(library),
      createPyodideModule,
    });
  };
  const [pyodide, ...archives] = await Promise.all([load(), ...packages.map(download)]);
  // Unpacked, and not loaded as packages, their libraries are compiled only if they are imported.
  for (const archive of archives) pyodide.unpackArchive(archive, "zip");
  return pyodide.runPython(START);
}

/** @param {unknown} error */
function reasonOf(error) {
  const { message, name } = Object(error);
  const lines = String(message ?? name ?? error).trim();
  return lines.split("\n").at(-1);
}

/** @param {unknown} error */
function fail(error) {
  postMessage({ failure: reasonOf(error) || "it did not start" });
}

self.onmessage = async ({ data: files }) => {
  try {
    const answer = await start(files);
    self.onmessage = ({ data: question }) => postMessage(answer(question));
    postMessage({ ready: true });
  } catch (error) {
    fail(error);
  }
};
