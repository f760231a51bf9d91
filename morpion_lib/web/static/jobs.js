// Asking a worker, so that the page never freezes. Only the latest question is answered.
import { STALL_MS } from "./download.js";

// After any failure the worker is made anew, since a module that failed to load stays failed.
export function workerAt(script) {
  let worker, latest, timer;

  function fail(message) {
    clearTimeout(timer);
    worker.terminate();
    worker = null;
    latest.reject(new Error(message));
  }

  function start() {
    worker = new Worker(script, { type: "module" });
    worker.onerror = () => fail(`${script}, or a file that it needs, did not load`);
    timer = setTimeout(worker.onerror, STALL_MS); // Firefox reports no failed import.
    worker.onmessage = ({ data: { id, answer, error, share } }) => {
      clearTimeout(timer);
      if (id !== latest.id) return;
      if (error) fail(error);
      else if (answer) latest.resolve(answer);
      else latest.report(share);
    };
  }

  return (question, report = () => {}) =>
    new Promise((resolve, reject) => {
      latest = { id: (latest?.id ?? 0) + 1, resolve, reject, report };
      if (!worker) {
        start();
        report(0);
      }
      worker.postMessage({ id: latest.id, question });
    });
}

// The worker's side. `answer` may `report` the share loaded, and should `breathe` now and then.
export function serve(answer) {
  let latest;
  onmessage = ({ data: { id, question } }) => {
    latest = id;
    let breathed = performance.now();
    async function breathe() {
      if (performance.now() > breathed + 100) {
        await new Promise((resolve) => setTimeout(resolve)); // Lets a newer question in.
        breathed = performance.now();
      }
      if (id !== latest) throw new Error("overtaken by a newer question");
    }
    answer(question, (share) => postMessage({ id, share }), breathe).then(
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
