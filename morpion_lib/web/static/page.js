// The page of connect games: the table, with the rules here and the search in a worker.
import { lastShown, note } from "./address.js";
import { insist } from "./download.js";
import { workerAt } from "./jobs.js";
import { Rules } from "./rules.js";
import { adoptConnectSlots } from "./slots.js";
import { storageOf } from "./storage.js";
import { setTable, shelfOf } from "./table.js";

const parent = document.getElementById("table");
const { ask } = workerAt("worker.js");

export const backend = {
  look: async (game, moves) => new Rules(game).describe(moves),
  think: (game, moves, simulations, report) => ask({ game, moves, simulations }, report),
};

const games = await insist(parent, "games.json");
const shelf = shelfOf(games, storageOf("connect"));
adoptConnectSlots(shelf);
const table = setTable(parent, games, backend, { shelf, lastShown, note });
onstorage = onpageshow = table.list;
