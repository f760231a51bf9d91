// Runs an agent's network and its search, away from the page.
import { download } from "./download.js";
import { remembered, serve } from "./jobs.js";
import * as ort from "./ort.js";
import { Rules } from "./rules.js";
import { think } from "./search.js";

const RUNTIME = "ort-wasm-simd-threaded.wasm";
ort.env.wasm.numThreads = 1; // More would need headers that a blog's host does not send.

const received = new Map();
let onProgress;
let queue = Promise.resolve();

// The runtime does one thing at a time.
function inTurn(work) {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

const bytesOf = remembered(async (name) => {
  received.set(name, 0);
  const file = await download(name, (count) => {
    received.set(name, received.get(name) + count);
    onProgress();
  });
  return new Uint8Array(await file.arrayBuffer());
});

const sessionOf = remembered(async (name) => {
  const [runtime, model] = await Promise.all([RUNTIME, name].map(bytesOf));
  ort.env.wasm.wasmBinary = runtime;
  return inTurn(() => ort.InferenceSession.create(model)).catch(() => {
    throw new Error(`${name} or ${RUNTIME} is damaged, or this browser cannot run it`);
  });
});

serve(async ({ game, moves, simulations }, report, breathe) => {
  const share = () => (received.get(RUNTIME) + (received.get(game.model) ?? 0)) / game.bytes;
  let shown = -1;
  const update = () => {
    if (share() > shown + 0.02) report((shown = share()));
  };
  onProgress = update;
  if (!received.has(game.model)) report(0);
  const session = await sessionOf(game.model);
  shown = Infinity;
  report(null);

  async function evaluate(planes) {
    await breathe();
    const shape = [1, planes.length / game.rows / game.columns, game.rows, game.columns];
    const input = { planes: new ort.Tensor("float32", planes, shape) };
    const { logits, value } = await inTurn(() => session.run(input));
    return [logits.data, value.data[0]];
  }
  return think(new Rules(game), evaluate, moves, simulations, game.exploration);
});
