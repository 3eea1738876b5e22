import json
import multiprocessing
import operator
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice

import pytest
import spacy
import torch

from spacy_joint_crf.shards import Shard, WorkerError, map_shards, split_shards

LINES = [f"第{i}句" for i in range(400)]


def count_tokens(nlp, shard):
    return [len(doc) for doc in nlp.pipe(shard.lines)]


@pytest.fixture
def pipeline(tmp_path):
    spacy.blank("zh").to_disk(tmp_path / "pipeline")
    return str(tmp_path / "pipeline")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each a process of its own: the address and the workers."""
    distributed = pytest.importorskip("distributed")
    contact = tmp_path / "scheduler.json"

    def start(*arguments):
        options = ["--host", "127.0.0.1", "--scheduler-file", contact, "--no-dashboard"]
        options += ["--dashboard-address", "127.0.0.1:0"]
        return subprocess.Popen([sys.executable, "-m", "dask", *arguments, *options], cwd=tmp_path)

    scheduler = start("scheduler", "--port", "0")
    workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=contact, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(contact.read_text())["address"], workers
    finally:
        for process in [*workers, scheduler]:
            process.kill()
            process.wait()


def test_shards_number_their_lines():
    shards = list(split_shards(["ab", "", "c", "defg", "h"], characters=4))
    assert shards == [Shard(1, ["ab", ""]), Shard(3, ["c", "defg"]), Shard(5, ["h"])]


def test_an_endless_stream_is_read_as_far_as_needed(pipeline):
    numbers = count()
    shards = split_shards(map(str, numbers), characters=1)
    results = islice(map_shards(count_tokens, pipeline, shards), 12)
    assert [lengths for _, lengths in results] == [[1]] * 10 + [[2]] * 2
    assert next(numbers) == 12


def test_the_vocabulary_does_not_grow(pipeline):
    def measure(nlp, shard):
        size = len(nlp.vocab.strings)
        count_tokens(nlp, shard)
        return size

    shards = split_shards(map(chr, range(0x4E00, 0x5000)), characters=100)
    assert len({size for _, size in map_shards(measure, pipeline, shards)}) == 1


def test_a_killed_local_worker_is_an_error_not_a_hang(pipeline):
    others = set(multiprocessing.active_children())
    shards = split_shards(map(str, count()), characters=20)
    results = map_shards(operator.is_, pipeline, shards, workers=2)
    next(results)
    (set(multiprocessing.active_children()) - others).pop().kill()
    with pytest.raises(WorkerError, match="a worker was killed"):
        list(results)


def test_workers_end_when_their_command_is_killed(pipeline, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("河水慢慢流过村庄\n" * 50_000, "utf8")
    command = ["spacy", "joint-crf", "annotate", pipeline, raw, "-f", "words", "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.kill()
        process.communicate(timeout=60)  # The output stays open while a worker lives.


def test_a_cluster_gives_the_same_although_a_worker_is_killed(pipeline, cluster):
    address, workers = cluster

    # A local function is sent whole, so the workers need not import this file.
    def work(nlp, shard):
        time.sleep(0.01)
        return [[token.text for token in doc] for doc in nlp.pipe(shard.lines)]

    shards = list(split_shards(LINES, characters=20))
    run = partial(map_shards, work, pipeline, shards)
    expected = list(run())
    assert list(run(scheduler=address)) == expected

    results = run(scheduler=address)
    before = list(islice(results, 5))
    workers[0].kill()
    assert before + list(results) == expected


def add_up(nlp, shard):
    return int(torch.ones(10**6).sum())


def test_workers_can_use_pytorch_after_this_process_has_used_its_threads(pipeline):
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        expected = add_up(None, None)
        results = map_shards(add_up, pipeline, split_shards(LINES, 1000), workers=2)
        assert {total for _, total in results} == {expected}
    finally:
        torch.set_num_threads(threads)
