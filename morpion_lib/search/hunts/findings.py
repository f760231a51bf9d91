"""What a hunt has found, kept as it comes in."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.game import Game
from ...util.checkpoints import Checkpoint
from ...util.files import write_file
from .folder import Folder
from .plan import Plan
from .slices import Improvement, Progress


class SeedResult(NamedTuple):
    """One run: its best game, its whole effort, and each new best score on the way."""

    seed: int
    game: Game
    seconds: float
    playouts: int
    improvements: tuple[Improvement, ...]


class Findings(NamedTuple):
    """A hunt's best game, and its runs in the order of their seeds."""

    best: Game
    runs: list[SeedResult]


class Recorder:
    """Takes in the runs' progress. It holds a run's state only while the run is under way."""

    def __init__(
        self, plan: Plan, origin: Game, folder: Folder | None, on_best: Callable[..., Any] | None
    ) -> None:
        self._on_best = on_best
        self._plan = plan
        self._origin = origin
        self._folder = folder
        self._results: dict[int, SeedResult] = {}
        self._unsaved: dict[int, Progress] = {}
        self._checkpoints: dict[int, Checkpoint] = {}
        self.best = folder.best() if folder else origin
        if "description" in self.best.metadata:  # It credits a game that may not be named again.
            origin.metadata["description"] = self.best.metadata["description"]
        if author := origin.metadata.get("author") or self.best.metadata.get("author"):
            origin.metadata["author"] = self.best.metadata["author"] = author
            if folder and self.best is not origin:
                folder.keep_best(self.best)

    def begin(self, seed: int) -> Progress:
        """A run as its checkpoint left it, or else new."""
        checkpoint = self._folder.checkpoint(seed) if self._folder else Checkpoint(None, "search")
        self._checkpoints[seed] = checkpoint
        if not (stored := checkpoint.load()):
            return Progress(seed, self._plan.new_state())
        # Released checkpoints also have arrays for options, and for a pool's NRPA.
        state = self._plan.new_state()
        for name, new in state.items():  # A file does not name a record's fields.
            state[name] = stored[0][name].view(new.dtype).reshape(new.shape)
        self._note(progress := Progress.restored(seed, state, stored[1]))
        return progress

    def enter(self, progress: Progress) -> None:
        self._unsaved[progress.seed] = progress
        self._note(progress)
        # A kill costs little of a short run, and a run of days does not wear out the disk.
        interval = min(max(1, progress.seconds / 10), 60)
        due = self._checkpoints[progress.seed].is_older_than(interval)
        if due or progress.is_over(self._plan):
            self._save(progress)

    def close(self) -> None:
        for progress in list(self._unsaved.values()):
            self._note(progress)  # Ctrl-C may have cut `enter` short.
            self._save(progress)
        if self._folder and self._results:
            rows = [
                f"{run.seed},{run.game.score},{run.seconds:.3f},{run.playouts}\n"
                for run in self.findings().runs
            ]
            header = "seed,score,seconds,playouts\n"
            write_file(self._folder.path / "runs.csv", "".join([header, *rows]))

    def findings(self) -> Findings:
        return Findings(self.best, [self._results[seed] for seed in sorted(self._results)])

    def _note(self, progress: Progress) -> None:
        seed, known = progress.seed, self._results.get(progress.seed)
        same = known and known.improvements == progress.improvements
        game = known.game if known and same else self._replay(progress)
        is_longer = game.score > self.best.score
        if rank(game) > rank(self.best):
            if self._folder:
                self._folder.keep_best(game)
            self.best = game
        self._results[seed] = SeedResult(
            seed, game, progress.seconds, progress.playouts, progress.improvements
        )
        if is_longer and self._on_best:
            self._on_best(self._results[seed])

    def _replay(self, progress: Progress) -> Game:
        game = progress.best.credited(self._origin, self._plan.label, progress.seed)
        # Without the time, a playout budget repeats byte for byte.
        if self._plan.budget.unit == "seconds":
            game.metadata["solver"]["elapsed_secs"] = round(progress.improvements[-1].seconds, 3)
        return game

    def _save(self, progress: Progress) -> None:
        self._checkpoints[progress.seed].save(progress.state, progress.header)
        del self._unsaved[progress.seed]


def rank(game: Game) -> tuple[int, int]:
    """Of equal scores the lowest seed wins, whichever worker was the first."""
    seed = game.metadata.get("solver", {}).get("seed")
    return game.score, -seed if isinstance(seed, int) else 0
