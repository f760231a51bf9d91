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
    const ask = (game, moves, strength) =>
      new Promise((resolve, reject) => {
        const id = `${own} ${++asked}`;
        waiting.set(id, (answer, error) => (error ? reject(new Error(error)) : resolve(answer)));
        send({ id, index: game.index, moves, strength });
      });
    const storage = {
      read: (name) => structuredClone(model.get("_kept")[name]),
      write(name, value) {
        model.set("_kept", { ...model.get("_kept"), [name]: JSON.parse(JSON.stringify(value)) });
        model.save_changes();
      },
    };
    const table = setTable(el, model.get("_games"), { look: ask, think: ask }, storage);
  },
};
