"""`--backend ray`, on a real Ray with two workers that stays on loopback.

A cluster takes seconds to start, so these tests share one. Those that cost it its workers, and all
that they have imported, come last.
"""

import csv
import logging
import os
import pickle
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager
from contextvars import Context
from functools import partial
from itertools import count, islice
from pathlib import Path

import numpy as np
import pytest
from support import conllu, python, refused, run

from mitags.corpus.counting import context_counts, neighbour_counts
from mitags.errors import MitagsError
from mitags.experiments.compare import comparison
from mitags.formats.reading import Reader
from mitags.parallel import cluster
from mitags.parallel.jobs import device_for, in_parallel, read_files
from mitags.tasks import spread

SECOND = "127.0.0.2"
ON_CPU = ["--device=cpu", "--no-report"]
RAY_SETTINGS = {
    # No job of ours can use a worker that was started ahead, since it lacks our environment.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # Other tests would starve the workers.
    "RAY_worker_niceness": "0",
    # A dead node would otherwise go unnoticed for 15 seconds.
    "RAY_health_check_period_ms": "200",
    "RAY_health_check_initial_delay_ms": "1000",
}


@pytest.fixture(scope="module", autouse=True)
def ray():
    """Commands in this process run on the cluster too."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in RAY_SETTINGS.items():
            patch.setenv(name, value)
        with cluster.joined(None, cores=2):
            import ray

            yield ray


@pytest.fixture
def address(ray):
    return ray.get_runtime_context().gcs_address


@contextmanager
def second_node(ray, gpus=0):
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    address = ray.get_runtime_context().gcs_address
    parameters = RayParams(
        gcs_address=address,
        node_ip_address=SECOND,
        num_cpus=1,
        num_gpus=gpus,  # Ray takes our word for it
        resources={"TPU": 0},  # or it might ask a cloud's metadata server
        object_store_memory=100 * 2**20,
        include_log_monitor=False,
        node_manager_port=0,
        dashboard_agent_listen_port=0,
        min_worker_port=0,
        max_worker_port=0,
    )
    node = Node(parameters, head=False, shutdown_at_exit=True, spawn_reaper=True)
    try:
        until(lambda: ray.cluster_resources()["CPU"] == 3)
        yield node
    finally:
        node.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)


@contextmanager
def the_head_taken(ray):
    squatter = ray.remote(num_cpus=2)(type("Squatter", (), {"ready": lambda self: True})).remote()
    ray.get(squatter.ready.remote())
    try:
        yield partial(ray.kill, squatter)
    finally:
        ray.kill(squatter)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def locally(*command):
    return Context().run(run, *command, "--threads=1")


def scores(out):
    rows = csv.DictReader(Path(out, "results.csv").read_text().splitlines())
    return [row | {"seconds": None} for row in rows]


def test_ray_stays_on_loopback_and_jobs_keep_the_users_home(address):
    import psutil  # Ray brings its own

    assert address.startswith("127.0.0.1:")
    assert in_parallel([Path.home] * 2, 2, "cpu", Path()) == [Path.home()] * 2
    (asker,) = (
        child
        for child in psutil.Process().children()
        if "--modules-to-load=UsageStatsHead" in child.cmdline()
    )
    assert Path(asker.environ()["HOME"], "ray_bootstrap_config.yaml").is_file()
    assert asker.environ()["RAY_USAGE_STATS_ENABLED"] == "0"


def test_a_comparison_outlives_a_killed_worker(treebank, monkeypatch):
    def fatal_once(tagger, *arguments):
        from mitags.experiments.compare.measuring import train_and_measure

        if tagger.seed == 1 and not Path("killed").exists():
            Path("killed").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return train_and_measure(tagger, *arguments)

    command = ["compare", treebank, "--methods=prior", "--seeds=4", *ON_CPU]
    locally(*command, "--out=local")
    monkeypatch.setattr(comparison, "train_and_measure", fatal_once)
    said = run(*command, "--out=spread").stderr
    assert "2 at a time" in said and "A Ray worker died" in said
    assert int(Path("killed").read_text()) != os.getpid()
    assert scores("spread") == scores("local") and len(scores("local")) == 4


def test_a_sweep_gives_the_local_table(treebank, full_size):
    command = ["sweep", treebank, "--rows=pos", "--trials=1", "--epochs=1", "--max-length=6"]
    locally(*command, "--device=cpu", "--out=local")
    run(*command, "--device=cpu", "--out=spread")
    assert Path("spread/table.csv").read_text() == Path("local/table.csv").read_text()


def test_restarts_run_on_the_cluster_and_give_the_local_tags(treebank, monkeypatch):
    from mitags.parallel import ray_jobs

    command, submitted = ["induce", treebank, "--restarts=2", *ON_CPU], []
    locally(*command, "--out=local")
    submit = ray_jobs._Tasks.submit
    monkeypatch.setattr(ray_jobs._Tasks, "submit", lambda *call: submitted.append(submit(*call)))
    run(*command, "--out=spread")
    assert len(submitted) >= 3  # the file, and each restart
    assert Path("spread/tags.txt").read_text() == Path("local/tags.txt").read_text()


def test_tagging_and_parsing_give_the_local_text(parser_run, treebank):
    for command in (["tag"], ["tag", "--to=columns"], ["parse"]):
        command += [parser_run, treebank]
        assert run(*command).stdout == Context().run(run, *command, "--device=cpu").stdout
    assert "on its CPUs" in refused("tag", parser_run, treebank, "--device=cuda")


def test_a_fault_in_a_file_is_named(write):
    files = [write("good", "a dog\n"), write("bad", b"a dog\n\xff\n")]
    with pytest.raises(MitagsError, match="bad, line 2: the bytes"):
        read_files(Reader(), files)


def test_a_lone_job_leaves_the_driver():
    assert in_parallel([os.getpid], 1, "cpu", Path()) != [os.getpid()]


def test_calls_keep_their_order_and_read_only_a_little_ahead():
    numbers = count()
    arrays = list(islice(spread(partial(np.full, 3), numbers), 4))
    assert [array[0] for array in arrays] == [0, 1, 2, 3] and next(numbers) <= 8
    assert arrays[0].flags.writeable


def test_a_call_fails_and_logs_as_it_would_here(caplog):
    with pytest.raises(ValueError, match="invalid literal"):
        list(spread(int, ["one"]))
    with pytest.raises(MitagsError, match="No module named 'absent'"):
        list(spread(__import__, ["absent"]))
    list(spread(logging.getLogger("mitags.mine").warning, ["100% odd"]))
    assert caplog.record_tuples == [("mitags.mine", logging.WARNING, "100% odd")]


def test_chunks_are_counted_on_the_cluster(small, monkeypatch):
    from mitags.parallel import ray_jobs

    def tables():
        return neighbour_counts(small, 2), context_counts(small, -1, small.ranks < 9)

    here, submitted, submit = Context().run(tables), [], ray_jobs._Tasks.submit
    for module in ("corpus", "counting"):
        monkeypatch.setattr(f"mitags.corpus.{module}.CHUNK_TOKENS", 500)
    monkeypatch.setattr(ray_jobs._Tasks, "submit", lambda *call: submitted.append(submit(*call)))
    assert all((ours != theirs).nnz == 0 for ours, theirs in zip(tables(), here, strict=True))
    assert len(submitted) == 2 * len(list(small.chunks())) > 2


def test_a_long_job_is_not_taken_for_a_busy_cluster(monkeypatch, caplog):
    from mitags.parallel import ray_jobs

    tasks, call = ray_jobs._Tasks(time.sleep, "cpu"), ray_jobs._Call(pickle.dumps(1))
    tasks.submit(call)
    tasks.wait()
    assert call.running
    caplog.clear()
    monkeypatch.setattr(ray_jobs, "PATIENT_SECONDS", 0.1)
    monkeypatch.setattr(ray_jobs, "MOST_IDLE_SECONDS", 0)
    tasks.wait()
    assert call.outcome and not caplog.messages


def test_a_busy_cluster_is_waited_for_but_not_for_ever(ray, monkeypatch, caplog):
    monkeypatch.setattr("mitags.parallel.ray_jobs.PATIENT_SECONDS", 0.2)
    with the_head_taken(ray) as release:
        with monkeypatch.context() as patch, pytest.raises(MitagsError, match="no free CPU"):
            patch.setattr("mitags.parallel.ray_jobs.MOST_IDLE_SECONDS", 0)
            in_parallel([int], 1, "cpu", Path())
        threading.Thread(target=lambda: (until(lambda: caplog.messages), release())).start()
        assert in_parallel([int, str], 2, "cpu", Path()) == [0, ""]
    assert caplog.messages[0] == "The Ray cluster is busy. Waiting for a free CPU."


def test_a_command_reads_its_files_at_an_address(address, treebank, write):
    write("texts/a.txt", "The dog runs, and the cat sleeps.\n" * 60)
    write("texts/b.conllu", conllu("cafe\u0301/NOUN caf\u00e9/NEW dog"))
    command = ["baseline", "prior", "texts", treebank, *ON_CPU]
    locally(*command, "--out=local")
    command += ["--threads=1", "--backend=ray", "--address", address]
    done = python("-m", "mitags", *command, "--out=spread")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("a.txt looks untokenised") == 1
    for name in ("tags.txt", "clusters.tsv"):
        assert Path("spread", name).read_text() == Path("local", name).read_text()


def test_workers_that_cannot_do_the_job(monkeypatch):
    with pytest.raises(MitagsError, match=r"cannot see .*elsewhere"):
        in_parallel([int] * 2, 2, "cpu", Path("elsewhere"))
    monkeypatch.setattr("mitags.parallel.ray_jobs.MOST_ATTEMPTS", 1)
    with pytest.raises(MitagsError, match="workers died"):
        in_parallel([partial(os._exit, 1)] * 2, 2, "cpu", Path())


def test_bad_options(monkeypatch):
    assert "Add --backend ray" in refused("compare", "--address=127.0.0.1:1")
    assert "--threads is 0" in refused("compare", "--backend=ray", "--threads=0")
    for malformed in ("head", "head:port", "ray://head:10001", ""):
        assert "HOST:PORT" in refused("sweep", "--backend=ray", "--address", malformed)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = f"--address=127.0.0.1:{deaf.getsockname()[1]}"
        assert "Cannot reach" in refused("analyze", "tradeoff", "--backend=ray", closed)
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "not installed" in refused("induce", "--backend=ray")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has every loopback address")
def test_a_second_node_lends_its_gpu_and_its_core_and_dies(ray, monkeypatch, caplog):
    from mitags.parallel import ray_jobs

    def address():
        return ray.util.get_node_ip_address()

    def stalled_on_the_second_node():
        if address() == SECOND:
            Path("started").touch()
            time.sleep(600)
        deadline = time.monotonic() + 120
        while not Path("started").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return address()

    def found_by_a_worker(device):
        return "cuda" if ray.get_gpu_ids() else "cpu"

    if not ray.cluster_resources().get("GPU"):
        assert device_for("auto") == "cpu"
        with pytest.raises(MitagsError, match="cluster has no GPU"):
            device_for("cuda")
    with second_node(ray, gpus=1) as node:
        monkeypatch.setattr("mitags.parallel.jobs.resolve_device", found_by_a_worker)
        assert device_for("auto") == "cuda"
        # A worker that lived on would keep its memory on the GPU.
        first, second = ray_jobs.results(lambda _: os.getpid(), range(2), 1, "cuda")
        assert first != second
        with the_head_taken(ray):  # more jobs at once than there are free cores
            assert len(set(in_parallel([address] * 3, 2, "cpu", Path()))) == 1

        def kill():
            until(Path("started").exists)
            node.kill_all_processes(check_alive=False, allow_graceful=False, wait=True)

        (killer := threading.Thread(target=kill)).start()
        places = in_parallel([stalled_on_the_second_node] * 3, 3, "cpu", Path())
        killer.join()
    assert places == ["127.0.0.1"] * 3
    assert "A Ray worker died. Its job starts again." in caplog.messages
