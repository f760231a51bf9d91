// Runs the network and the search, away from the page.
import * as ort from "./ort.js";
import { Rules } from "./rules.js";
import { think } from "./search.js";

ort.env.wasm.numThreads = 1; // More would need headers that a blog's host does not send.
const sessions = new Map();
let queue = Promise.resolve();
let latest = 0;

async function answer({ id, game, moves, simulations }) {
  if (!sessions.has(game.model)) sessions.set(game.model, await ort.InferenceSession.create(game.model));
  let breathed = performance.now();
  async function evaluate(planes) {
    if (performance.now() > breathed + 100) {
      await new Promise((resolve) => setTimeout(resolve)); // Lets a newer request in.
      breathed = performance.now();
    }
    if (id !== latest) throw new Error("overtaken by a newer request");
    const shape = [1, planes.length / game.rows / game.columns, game.rows, game.columns];
    const input = { planes: new ort.Tensor("float32", planes, shape) };
    const { logits, value } = await sessions.get(game.model).run(input);
    return [logits.data, value.data[0]];
  }
  return think(new Rules(game), evaluate, moves, simulations, game.exploration);
}

onmessage = ({ data }) => {
  latest = data.id;
  queue = queue
    .then(() => answer(data))
    .then(
      (thought) => postMessage({ id: data.id, answer: thought }),
      (error) => postMessage({ id: data.id, error: String(error.message ?? error) }),
    );
};
