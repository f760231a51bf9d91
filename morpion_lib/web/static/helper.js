// The worker that gives hints and finishes games, away from the Morpion page.
import { downloadJson } from "./download.js";
import { remembered, serve } from "./jobs.js";
import { Game } from "./solitaire.js";
import { Value } from "./value.js";

const REPORT_MS = 250;

const valueOf = remembered(async (variant) => new Value(await downloadJson(`value-${variant}.json`)));
const movesLeft = (game) => game.legal.map((move) => game.openAfter(move).length);

// With probability ∝ exp(beta * score), by Gumbel's trick.
function weightedChoice(scores, beta) {
  const noisy = scores.map((score) => beta * score - Math.log(-Math.log(Math.random())));
  return noisy.indexOf(Math.max(...noisy));
}

// A dense start can fill the whole board, so a game that comes to the edge stops there.
async function playOut(game, value, beta, onMove) {
  const wasAtEdge = game.isAtEdge;
  let sums = value?.sumsOf(game);
  while (game.legal.length && (wasAtEdge || !game.isAtEdge)) {
    const scores = value?.estimates(game, sums) ?? (beta ? movesLeft(game) : game.legal.map(() => 0));
    const move = game.legal[weightedChoice(scores, beta)];
    sums = value?.sumsAfter(game, sums, move);
    await onMove(game.play(move).history);
  }
}

serve(async ({ variant, start, moves, learned, beta, seconds }, report, breathe) => {
  const value = learned ? await valueOf(variant) : null;
  const game = () => new Game(variant, start, moves);
  await breathe();
  if (beta === undefined) {
    return value?.estimates(game()).map((each) => moves.length + 1 + each) ?? movesLeft(game());
  }
  let [best, reported] = [moves, performance.now()];
  const deadline = reported + 1000 * seconds;
  function onMove(played) {
    if (played.length > best.length) best = played;
    if (performance.now() > reported + REPORT_MS) {
      reported = performance.now();
      report({ moves: best });
    }
    return breathe();
  }
  do await playOut(game(), value, beta, onMove);
  while (performance.now() < deadline);
  return best;
});
