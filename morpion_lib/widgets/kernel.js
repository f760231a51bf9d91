// Tells a board whether its kernel is listening. It precedes board.js or connect.js, in one module.
const PATIENCE_MS = 1500;
const BUSY = "Waiting for the kernel, which is busy. Only if it was restarted, run this cell again.";
const GONE = "The kernel has been restarted. Run this cell again to play.";

// Returns a function that sends a request. The kernel says "heard" as it begins on each one.
function watchKernel(model, setLive) {
  let timer = null;
  model.on("msg:custom", ({ heard }) => {
    if (!heard) return;
    clearTimeout(timer);
    timer = null;
    setLive(true);
  });
  model.on("comm_live_update comm:close", () => {
    clearTimeout(timer);
    setLive(false, GONE);
  });
  return (request) => {
    timer ??= setTimeout(() => setLive(false, BUSY), PATIENCE_MS);
    model.send(request);
  };
}
