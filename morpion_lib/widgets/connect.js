// Follows table.js and kernel.js, in one module: the table's questions go to the kernel.
export default {
  render({ model, el }) {
    const waiting = new Map();
    const own = Math.random(); // Every view of a widget hears every answer.
    let asked = 0;
    model.on("msg:custom", ({ id, answer, error }) => {
      waiting.get(id)?.(answer, error);
      waiting.delete(id);
    });
    const send = watchKernel(model, (live, why) => table.setLive(live, why));
    const ask = (game, moves, rest) =>
      new Promise((resolve, reject) => {
        const id = `${own} ${++asked}`;
        waiting.set(id, (answer, error) => (error ? reject(new Error(error)) : resolve(answer)));
        send({ id, index: game.index, moves, ...rest });
      });
    const backend = {
      look: (game, moves, played) => ask(game, moves, { played }),
      think: (game, moves, strength) => ask(game, moves, { strength }),
    };
    const storage = {
      names: () => Object.keys(model.get("_kept")),
      read: (name) => structuredClone(model.get("_kept")[name]),
      remove: (name) => storage.write(name, undefined),
      write(name, value) {
        model.set("_kept", JSON.parse(JSON.stringify({ ...model.get("_kept"), [name]: value })));
        model.save_changes();
        return true;
      },
    };
    const games = model.get("_games");
    const table = setTable(el, games, backend, {
      shelf: shelfOf(games, storage),
      lastShown: () => storage.read("shown")?.match,
      note: (match) => storage.write("shown", { match }),
    });
    watchReplacement(model, el, "ConnectBoard");
  },
};
