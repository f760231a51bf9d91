// The page of connect games: the table, with the rules here and the search in a worker.
import { insist } from "./download.js";
import { workerAt } from "./jobs.js";
import { Rules } from "./rules.js";
import { storageOf } from "./storage.js";
import { setTable } from "./table.js";

const parent = document.getElementById("table");
const { ask } = workerAt("worker.js");

export const backend = {
  look: async (game, moves) => new Rules(game).describe(moves),
  think: (game, moves, simulations, report) => ask({ game, moves, simulations }, report),
};

setTable(parent, await insist(parent, "games.json"), backend, storageOf("connect"));
