// The web page: the table, with the rules here and the search in a worker.
import { Rules } from "./rules.js";
import { setTable } from "./table.js";

const games = await (await fetch("games.json")).json();
const worker = new Worker("worker.js", { type: "module" });
const waiting = new Map();
let asked = 0;
let broken = null;

worker.onmessage = ({ data: { id, answer, error } }) => {
  const { resolve, reject } = waiting.get(id);
  waiting.delete(id);
  error ? reject(new Error(error)) : resolve(answer);
};
worker.onerror = () => {
  broken = new Error("the search could not be loaded");
  waiting.forEach(({ reject }) => reject(broken));
};

export const backend = {
  observe: async (game, moves) => new Rules(game).describe(moves),
  think: (game, moves, simulations) =>
    new Promise((resolve, reject) => {
      if (broken) return reject(broken);
      waiting.set(++asked, { resolve, reject });
      worker.postMessage({ id: asked, game, moves, simulations });
    }),
};

setTable(document.getElementById("table"), games, backend);
