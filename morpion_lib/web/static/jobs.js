// Asking a worker, so that the page never freezes. Only the latest question is answered.
import { STALL_MS, bypassCache, refresh } from "./download.js";

// After any failure the worker is made anew, since a module that failed to load stays failed.
// It then takes nothing from the browser's cache, which may hold the damaged file.
export function workerAt(script) {
  let worker, latest, timer;
  let [asked, hasFailed] = [0, false];

  function fail(message) {
    clearTimeout(timer);
    worker.terminate();
    [worker, hasFailed] = [null, true];
    latest?.reject(new Error(message));
  }

  function start() {
    worker = new Worker(script, { type: "module" });
    worker.onerror = () => fail(`${script}, or a file that it needs, did not load`);
    timer = setTimeout(worker.onerror, STALL_MS); // Firefox reports no failed import.
    worker.onmessage = ({ data: { id, answer, error, progress } }) => {
      clearTimeout(timer);
      if (!latest || id !== latest.id) return;
      if (error) fail(error);
      else if (answer) latest.resolve(answer);
      else latest.report(progress);
    };
  }

  async function post(own, question) {
    if (!worker) own.report(0);
    if (!worker && hasFailed) await refresh(script);
    if (own !== latest) return;
    if (!worker) start();
    worker.postMessage({ id: own.id, question, hasFailed });
  }

  return {
    ask: (question, report = () => {}) =>
      new Promise((resolve, reject) => post((latest = { id: ++asked, resolve, reject, report }), question).catch(reject)),
    // The question under way gets no answer.
    stop() {
      if (latest) worker?.postMessage({});
      latest = null;
    },
  };
}

// The worker's side. `answer` may `report` its progress, and should `breathe` now and then.
export function serve(answer) {
  let latest;
  onmessage = ({ data: { id, question, hasFailed } }) => {
    latest = id;
    if (!question) return;
    if (hasFailed) bypassCache();
    let breathed = performance.now();
    async function breathe() {
      if (performance.now() > breathed + 100) {
        await new Promise((resolve) => setTimeout(resolve)); // Lets a newer question in.
        breathed = performance.now();
      }
      if (id !== latest) throw new Error("overtaken by a newer question");
    }
    answer(question, (progress) => postMessage({ id, progress }), breathe).then(
      (result) => postMessage({ id, answer: result }),
      (error) => postMessage({ id, error: String(error.message ?? error) }),
    );
  };
  postMessage({}); // It has loaded.
}

// `load(key)`, once for each key unless it fails.
export function remembered(load) {
  const known = new Map();
  return (key) => {
    if (!known.has(key)) {
      known.set(key, load(key));
      known.get(key).catch(() => known.delete(key));
    }
    return known.get(key);
  };
}
