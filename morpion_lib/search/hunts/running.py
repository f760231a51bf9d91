"""Running a method over seeds, on any executor."""

import glob
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from subprocess import DEVNULL, Popen
from typing import Any

from tqdm import tqdm

from ...core.engine import random_key
from ...core.game import Game
from ...core.starts import Start
from ...util.errors import MorpionError, brief, given, true_or_false, whole_number
from ...util.files import FilePath, real_path
from ...util.machine import check_disk, check_memory, worker_count
from ...util.progress import progress_bar, saying_if_slow
from ...util.threads import Threads, finished
from ..methods import DEFAULT, is_python
from ..peaks import best_of
from ..search_state import MAX_PLAYOUTS, counts_in
from . import slices
from .cluster import dask_executor
from .findings import Findings, Recorder, SeedResult
from .folder import hunt_folder, read_folder, sources_of
from .plan import MAX_RUNS, Budget, Plan, budget_of, make_plan, plan_for
from .slices import Progress

MAX_SEED = 2**63 - 1
_RUNS_AT_ONCE = 256  # On a given executor, whose size is unknown and may change.
_THREAD_SLICE_SECONDS = 0.5  # Ctrl-C waits for a thread's slice.
# Any other slice sends a run's state there and back, so with more runs the slices are longer.
_REMOTE_SLICE_SECONDS, _REMOTE_SLICES_A_SECOND = 10.0, 2
# Roughly how a checkpoint grows, until its arrays are full.
_CHECKPOINT_BYTES, _BYTES_A_PLAYOUT = 10_000, 50
_CACHE_SECONDS = 1.5  # Loading the kernels from numba's cache takes less than this.
_COMPILE_OTHERS = """
from morpion_lib.search import hunt
for method in ("beam", "repair"):
    hunt(method, playouts=1, progress=False)
"""


class HuntInterrupted(KeyboardInterrupt):
    """Ctrl-C during `hunt`. `findings` has what was found."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(f"stopped with a best score of {findings.best.score}")
        self.findings = findings


def hunt(
    method: Any = None,
    *,
    seconds: float | None = None,
    playouts: int | None = None,
    out: FilePath | None = None,
    variant: str | None = None,
    start: Start | None = None,
    from_game: Game | None = None,
    moves: int | None = None,
    improve: Game | None = None,
    symmetric: bool = False,
    goal: int | None = None,
    seed: int | None = None,
    runs: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    author: str | None = None,
    on_best: Callable[[SeedResult], Any] | None = None,
    **options: Any,
) -> Findings:
    """Search for long games: `runs` runs (1), with seeds from `seed` (0) up, each with the budget.

    The search begins at the `start` (5T and the cross by default), or after the first `moves` of
    `from_game`, or from the whole of the game to `improve`. With `start="free"`, it chooses the
    start too. With `out`, the best game so far is always in `out/best.msr`. A hunt that is there
    goes on, and what the call does not name comes from it. `workers` runs go at once, on threads,
    on `executor`, or on the Dask cluster at the address `scheduler`. docs/search.md has the methods
    and their options. A method may also be a player, or a function that yields games. A run that
    has reached the score `goal` stops early. `on_best` gets each run that beats the hunt's best.
    With `symmetric`, each move is played with its image under a half turn.
    """
    budget = budget_of(seconds, playouts)
    if true_or_false("symmetric", symmetric):
        if method not in (None, "symmetric"):
            raise MorpionError(f"a symmetric search has its own method, and not {brief(method)}")
        method = "symmetric"
    named = {"method": method, "variant": variant, "start": start, "seed": seed, "runs": runs}
    named |= {"from_game": from_game, "moves": moves, "improve": improve}
    named = {name: value for name, value in named.items() if value is not None} | options
    begun = None if out is None else read_folder(out)
    sources = sources_of(named, begun)
    named |= begun.unnamed(named) if begun else {}
    seed = whole_number("seed", named.pop("seed", 0), 0, MAX_SEED)
    runs = whole_number("runs", named.pop("runs", 1), 1, MAX_RUNS)
    plan, origin = plan_for(budget, **named)
    if author is not None:
        origin.metadata["author"] = given("author", author, str, "text")
    if goal is not None:
        plan = replace(plan, goal=whole_number("goal", goal, 1))
    wanted = "a concurrent.futures.Executor, such as Dask's client.get_executor()"
    given("executor", executor, Executor | None, wanted)
    if executor and scheduler is not None:
        raise MorpionError("give an executor or a scheduler, not both")
    if (not isinstance(method, str | None) or plan.scorer.address) and not (
        scheduler is None and isinstance(executor, ThreadPoolExecutor | None)
    ):
        raise MorpionError("a player, a heuristic or a method of your own runs on threads only")
    is_local = executor is None and scheduler is None
    workers = worker_count(workers, None if is_local else _RUNS_AT_ONCE)
    workers = 1 if is_python(method) else workers
    _check_room(plan, runs, min(workers, runs), is_local, out)
    with ExitStack() as stack:
        if scheduler is not None:
            executor = stack.enter_context(dask_executor(scheduler))
        seeds = range(seed, seed + runs)
        folder = nullcontext() if out is None else hunt_folder(out, plan, origin, seeds, sources)
        recorder = Recorder(plan, origin, stack.enter_context(folder), on_best)
        try:
            executor = executor or stack.enter_context(Threads(workers))
            bar = progress_bar(plan.name, runs * budget.amount, f" {budget.unit}", show=progress)
            at_once = min(workers, runs)
            _schedule(plan, iter(seeds), at_once, executor, recorder, stack.enter_context(bar))
            return recorder.findings()
        except KeyboardInterrupt:
            pass
        finally:
            recorder.close()
    raise HuntInterrupted(recorder.findings())


def nested_search(
    method: str, level: int, *, variant: str = "5T", start: Start = "cross", seed: int = 0
) -> Game:
    """The result of one whole search by "nmcs" or "nrpa". A run of `hunt` begins with the same."""
    game = Game(variant, start)
    plan = make_plan(method, {"level": level}, game, Budget("playouts", MAX_PLAYOUTS))
    state, key = plan.new_state(), random_key(whole_number("seed", seed, 0, MAX_SEED))
    while not counts_in(state).passes:
        plan.advance(state, key, int(counts_in(state).playouts) + 1000, {})
    return best_of(state, 0).game(game)


def _check_room(plan: Plan, runs: int, at_once: int, is_local: bool, out: FilePath | None) -> None:
    size = sum(array.nbytes for array in plan.new_state().values())
    threads = at_once if is_local else 0
    check_memory(f"{at_once:,} runs at once", 2 * size * at_once, threads, "use fewer workers")
    if out is not None:
        each = int(min(size, _CHECKPOINT_BYTES + plan.budget.rough_playouts() * _BYTES_A_PLAYOUT))
        begun = len(glob.glob("checkpoints/seed-*", root_dir=real_path(out)))
        check_disk(f"{runs:,} runs", each * (runs - begun), real_path(out), "ask for fewer runs")


def _schedule(
    plan: Plan,
    seeds: Iterator[int],
    workers: int,
    executor: Executor,
    recorder: Recorder,
    bar: tqdm,
) -> None:
    """Keep `workers` runs going, slice after slice, until every run has spent its budget."""
    seconds = max(_REMOTE_SLICE_SECONDS, workers / _REMOTE_SLICES_A_SECOND)
    is_remote = not isinstance(executor, ThreadPoolExecutor)
    if not is_remote:
        seconds = _THREAD_SLICE_SECONDS
        with saying_if_slow(f"Compiling {plan.name}, which is needed only once.", not bar.disable):
            _compile(plan)  # Here, where Ctrl-C can reach.
    # No name may hold on to a run's earlier state, which is large.
    going: dict[Future[Progress], tuple[int, float]] = {}  # The seed, and the budget spent.

    def carry_on(progress: Progress, spent_before: float = 0) -> None:
        bar.set_postfix_str(f"best {recorder.best.score}", refresh=False)
        bar.update(min(progress.spent(plan) - spent_before, bar.total - bar.n))
        if not progress.is_over(plan):
            # One opaque callable, or Dask would look through the arguments for its own keys.
            to_beat = recorder.best.score
            task = partial(slices.next_slice, plan, progress, seconds, to_beat, is_remote)
            with _on_a_worker(progress.seed):
                going[executor.submit(task)] = progress.seed, progress.spent(plan)

    def take_in_slices() -> None:
        for future in finished(going):
            seed, spent = going[future]
            with _on_a_worker(seed):
                progress = future.result()
            recorder.enter(progress)
            del going[future]
            carry_on(progress, spent)

    try:
        while True:
            while len(going) < workers and (seed := next(seeds, None)) is not None:
                carry_on(recorder.begin(seed))
            if not going:
                return
            take_in_slices()
    finally:
        for future in wait(going, 2 * _THREAD_SLICE_SECONDS).done:
            if not future.cancelled() and not future.exception():
                recorder.enter(future.result())
        for future in going:
            future.cancel()


def _compile(plan: Plan) -> None:
    """numba uses one core. If the cache proves empty, a second process compiles some kernels."""
    with ExitStack() as stack:

        def start_helper() -> None:
            command = [sys.executable, "-P", "-c", _COMPILE_OTHERS]
            helper = stack.enter_context(Popen(command, stderr=DEVNULL))
            stack.callback(helper.kill)

        timer = threading.Timer(_CACHE_SECONDS, start_helper)
        if plan.name == DEFAULT and "model" in plan.options and worker_count(None) > 1:
            timer.start()
        try:
            plan.compile()
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()


@contextmanager
def _on_a_worker(seed: int) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise MorpionError(
            f"the run with seed {seed} was cancelled: has the cluster gone?"
        ) from None
    except MorpionError:
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__} {error}".split())
        raise MorpionError(f"the run with seed {seed} failed on its worker: {cause}") from error
