// Runs the lessons under Pyodide. The first message names its files, and the rest are questions.

const START = `
from ivtheory.lessons._exported import session

session().answer
`;

/** @param {string} path */
const inSite = (path) => new URL(`../${path}`, import.meta.url).href;

/** @param {string} path */
async function download(path) {
  const response = await fetch(inSite(path));
  if (!response.ok) throw new Error(`cannot fetch ${path} (${response.status}).`);
  return response.arrayBuffer();
}

/**
 * @param {PythonFiles} files
 * @returns {Promise<(question: string) => string>}
 */
async function start({ runtime, packages }) {
  // Streaming needs a host that knows WebAssembly's media type, and without it Pyodide hangs.
  WebAssembly.instantiateStreaming = async (response, imports) =>
    WebAssembly.instantiate(await (await response).arrayBuffer(), imports);
  const load = async () => {
    const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
      ["pyodide.js", "pyodide.asm.js"].map((name) => import(inSite(runtime + name))),
    );
    return loadPyodide({ indexURL: inSite(runtime), createPyodideModule });
  };
  const [pyodide, ...archives] = await Promise.all([load(), ...packages.map(download)]);
  // Unpacked, and not loaded as packages, their libraries are compiled only if they are imported.
  for (const archive of archives) pyodide.unpackArchive(archive, "zip");
  return pyodide.runPython(START);
}

/** @param {unknown} error */
function fail(error) {
  const lines = String(error instanceof Error ? error.message : error).trim();
  postMessage({ failure: lines.split("\n").at(-1) });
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
