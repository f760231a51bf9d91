// Games that earlier versions of the pages kept in slots. They are moved to the shelf, once.
import { Session } from "./session.js";
import { FOLDER } from "./storage.js";

// The Morpion page had a slot for each of its addresses.
export function adoptMorpionSlots(shelf) {
  const slots = ["", "index.html", "morpion.html"].map((page) => `morpion ${FOLDER}${page}`);
  for (const kind of ["sessionStorage", "localStorage"]) {
    try {
      const keys = Object.keys(window[kind]).filter((key) => slots.includes(key.split("#")[0]));
      for (const key of keys) adopt(shelf, window[kind], key);
    } catch {
      // There is no such storage.
    }
  }
}

function adopt(shelf, store, key) {
  try {
    const session = new Session(JSON.parse(store.getItem(key)));
    if (session.lines.some((line) => line.length)) shelf.keep(session);
    if (shelf.isLasting) store.removeItem(key);
  } catch {
    // It is damaged.
  }
}

// The page of connect games had one for each game and side, with the game before it, and one for the menus.
export function adoptConnectSlots(shelf) {
  const { storage } = shelf;
  const [menus, now] = [storage.read("menus"), Date.now()];
  for (const name of storage.names()) {
    const [, rules, side] = name.match(/^(.*), side ([01])$/) ?? [];
    if (!rules) continue;
    const slot = storage.read(name);
    const age = rules === menus?.game && side === menus.side ? 0 : 2; // So that a visit opens the same game.
    [slot, slot?.replaced].forEach((each, older) => {
      if (!(each?.moves?.length > side)) return;
      const { moves, thoughts } = each;
      const game = { version: 2, rules, side: Number(side), strength: menus?.strength, lines: [moves], thoughts };
      shelf.keep({ ...game, turn: moves.length }, now - age - older);
    });
    if (!shelf.isLasting) return;
    storage.remove(name);
  }
  storage.remove("menus");
}
