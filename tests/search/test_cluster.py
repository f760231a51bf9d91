"""`morpion search --scheduler`, on a real Dask cluster of local processes."""

import os
import signal
import socket
import subprocess
import sys
import time

import cloudpickle
import pytest
from distributed import Client, LocalCluster

from morpion_lib.cli import main
from morpion_lib.search import hunt
from morpion_lib.search.hunts import cluster

pytestmark = pytest.mark.system


def forbid(dask_worker, folder):
    """Make a worker fail if it touches the hunt's folder, as it would on another machine."""

    def watch(event, arguments):
        if event == "open" and os.path.abspath(str(arguments[0])).startswith(folder):
            raise PermissionError(f"{dask_worker.name} has no disk in common with the hunt")

    os.chdir(dask_worker.local_directory)
    sys.addaudithook(watch)


def test_a_hunt_outlives_a_killed_worker_and_shares_no_disk(tmp_path):
    out, playouts = tmp_path / "hunt", 600_000
    expected = hunt("pool", playouts=playouts, runs=3, out=tmp_path / "local")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as local,
        Client(local) as client,
    ):
        cloudpickle.register_pickle_by_value(sys.modules[__name__])
        client.run(forbid, folder=str(out))
        processes = client.run(os.getpid)
        command = f"search --method pool --playouts {playouts} --runs 3".split()
        command += ["--out", out, "--scheduler", local.scheduler_address]
        with subprocess.Popen(
            [sys.executable, "-m", "morpion_lib", *command], stderr=subprocess.PIPE, text=True
        ) as process:
            busy = []
            while not (busy and (out / "best.msr").exists()):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
                busy = [worker for worker, tasks in client.processing().items() if tasks]
            os.kill(processes[busy[0]], signal.SIGKILL)
            _, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
        assert processes[busy[0]] not in client.run(os.getpid).values()
    assert (out / "best.msr").read_bytes() == (tmp_path / "local/best.msr").read_bytes()
    scores = [line.split(",")[1] for line in (out / "runs.csv").read_text().split()[1:]]
    assert scores == [str(run.game.score) for run in expected.runs]


def test_no_scheduler_and_no_dask_get_one_line_each(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        command = [
            *["search", "--method", "pool", "--seconds", "1", "--out"],
            str(tmp_path / "hunt"),
        ]
        assert main([*command, "--scheduler", address]) == 1
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert main([*command, "--scheduler", address]) == 1
    absent, missing = capsys.readouterr().err.splitlines()
    assert f"no Dask scheduler answers at '{address}'" in absent and "needs Dask" in missing
    assert not (tmp_path / "hunt").exists()


def test_a_cluster_with_no_workers_and_then_no_scheduler(tmp_path):
    with LocalCluster(n_workers=0, dashboard_address=None, protocol="tcp") as local:
        command = ["search", "--method", "pool", "--seconds", "9", "--out", tmp_path]
        command += ["--scheduler", local.scheduler_address]
        process = subprocess.Popen(
            [sys.executable, "-m", "morpion_lib", *command],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1"},
        )
        assert "Waiting for workers" in process.stderr.readline()
        while not local.scheduler.tasks:
            time.sleep(0.05)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "Traceback" not in errors, errors
    assert "morpion: error: the Dask scheduler at" in errors.splitlines()[-1]
