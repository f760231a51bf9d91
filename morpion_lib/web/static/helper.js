// The worker that gives hints and finishes games, away from the Morpion page.
import { downloadJson } from "./download.js";
import { remembered, serve } from "./jobs.js";
import { Game } from "./solitaire.js";
import { Value } from "./value.js";

const valueOf = remembered(async (variant) => new Value(await downloadJson(`value-${variant}.json`)));
const movesLeft = (game) => game.legal.map((move) => game.legalAfter(move).length);

// With probability ∝ exp(beta * score), by Gumbel's trick.
function weightedChoice(scores, beta) {
  const noisy = scores.map((score) => beta * score - Math.log(-Math.log(Math.random())));
  return noisy.indexOf(Math.max(...noisy));
}

async function playOut(game, value, beta, breathe) {
  let sums = value?.sumsOf(game);
  while (game.legal.length) {
    await breathe();
    const move = game.legal[weightedChoice(value?.estimates(game, sums) ?? movesLeft(game), beta)];
    sums = value?.sumsAfter(game, sums, move);
    game.play(move);
  }
  return game.history;
}

serve(async ({ variant, start, moves, learned, beta, seconds }, _report, breathe) => {
  const value = learned ? await valueOf(variant) : null;
  const game = () => new Game(variant, start, moves);
  if (beta === undefined) {
    return value?.estimates(game()).map((each) => moves.length + 1 + each) ?? movesLeft(game());
  }
  let best = [];
  const deadline = performance.now() + 1000 * seconds;
  do {
    const played = await playOut(game(), value, beta, breathe);
    if (played.length > best.length) best = played;
  } while (performance.now() < deadline);
  return best;
});
