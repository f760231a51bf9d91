// Follows the page's board and kernel.js, in one module: the board's requests go to the kernel.
const SLOW = "Working. The first use compiles, which can take half a minute. To stop, interrupt the kernel.";

export default {
  render({ model, el }) {
    const board = setBoard(el, (action, value) => {
      if (action === "hint" || action === "finish") board.say(SLOW);
      send({ action, value });
    });
    const send = watchKernel(model, board.setLive);
    const update = () => board.show(model.get("_view"));
    model.on("change:_view", update);
    update();
    watchReplacement(model, el, "Board");
    send({ action: "look" });
    return () => model.off("change:_view", update);
  },
};
