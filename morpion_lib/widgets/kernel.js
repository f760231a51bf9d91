// Tells a board whether its kernel is listening, and whether its cell has made another board.
// It precedes board.js or connect.js, in one module.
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

// A reload shows the outputs as they were last saved, and so may bring back the board of an earlier run.
function watchReplacement(model, el, name) {
  const [board, notice] = [el.firstElementChild, document.createElement("p")];
  const notices = {
    replaced: `This board was replaced when its cell was run again. ${name}.last_played() in a new cell
      brings back your last game. To begin anew, run this cell.`,
    earlier: "This is an earlier board. A cell that showed it has been run again, and has made another.",
  };
  const update = () => {
    notice.textContent = notices[model.get("_standing")] ?? "";
    notice.hidden = !notice.textContent;
    board.style.display = model.get("_standing") === "replaced" ? "none" : "";
  };
  el.prepend(notice);
  model.on("change:_standing", update);
  update();
}
