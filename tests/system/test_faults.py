"""Workers are killed and connections cut at random, under indexing and searching.

TEST_FAULTS sets how many times; docs/benchmarks.md has the figures for 50.
"""

import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count

from PIL import Image

from inkling.client import Client
from inkling.errors import TimedOut, Unavailable
from inkling.library import GetStatus
from inkling.operations import ListServices
from inkling.search import Search
from inkling.submissions import GetSubmission
from inkling_runtime.wiring import Settings, connect, mode_names
from tests.conftest import new_database
from tests.support import encoded, index, random_pictures
from tests.system.cluster import INKLING, OTHERS, Cable, address_of, environment, eventually, running

FAULTS = int(os.environ.get("TEST_FAULTS", "5"))
SEARCHERS = 20
WORKERS = [
    ["indexer"],
    [name for name in OTHERS if name != "indexer"],
    *([*mode_names(), "--shard", f"{shard}/2"] for shard in range(2)),
]


class Workers:
    """Restarts any that has ended, as a container's runtime does."""

    def __init__(self, variables, folder):
        self._variables, self._folder, self._stop = variables, folder, threading.Event()
        self.processes = [self._start(number) for number in range(len(WORKERS))]
        self._keeper = threading.Thread(target=self._keep)
        self._keeper.start()

    def _start(self, number):
        command = [*INKLING, "worker", *WORKERS[number], "--data", self._folder / str(number)]
        return subprocess.Popen(command, env=self._variables)

    def _keep(self):
        while not self._stop.wait(0.1):
            self.processes = [p if p.poll() is None else self._start(n) for n, p in enumerate(self.processes)]

    def close(self):
        self._stop.set()
        self._keeper.join()
        for process in self.processes:
            process.kill()
            process.wait()


def query(number):
    """Few are alike, so the cache does not hide the modes."""
    colours = [{"mode": "color", "text": f"#{random.Random(number + n).getrandbits(24):06x}"} for n in (0, 0.5)]
    return Search(collection=["steady"], stages=[*colours, {"mode": "filter", "text": "-name:7"}], limit=10)


def ranking(results):
    return results.total, results.good, [(hit.id, hit.score) for hit in results.hits], results.notes


def test_faults_lose_no_picture_and_give_no_wrong_ranking(broker_url, prefix, postgres_url, tmp_path):
    chance, stop, numbers, answers, sent = random.Random(0), threading.Event(), count(), {}, []
    with ExitStack() as stack:
        database = stack.enter_context(new_database(postgres_url))
        alone = stack.enter_context(connect(Settings(data=tmp_path / "alone", database=database, model=str(tmp_path))))
        index(alone, random_pictures(tmp_path / "steady", range(60)), collection="steady")
        cables = [stack.enter_context(closing(Cable(*server))) for server in ((broker_url, 5672), (database, 5432))]
        variables = environment(broker=cables[0].url, database=cables[1].url, queue_prefix=prefix, model=tmp_path)
        workers = stack.enter_context(closing(Workers(variables, tmp_path)))
        growing = random_pictures(tmp_path / "growing", range(100, 120))
        url = address_of(stack.enter_context(running(variables, "serve", growing, "--port", "0")))
        client = Client(url)

        def ask_one():
            number = next(numbers)
            answers[number] = ranking(Client(url).ask(query(number)))
            return True

        def keep_searching():
            while not stop.wait(random.random() * 2):
                with suppress(Unavailable, TimedOut):
                    ask_one()

        def is_back():
            return ask_one() and all(each.workers for each in client.ask(ListServices()).services)

        eventually(is_back)
        pool = stack.enter_context(ThreadPoolExecutor(SEARCHERS))
        stack.callback(stop.set)
        searchers, outages = [pool.submit(keep_searching) for _ in range(SEARCHERS)], []
        for fault in range(FAULTS):
            random_pictures(growing, range(120 + 10 * fault, 130 + 10 * fault))
            data = encoded(Image.new("RGB", (20, 20), (fault, 7, 7)))
            sent.append(eventually(lambda data=data, fault=fault: client.add(data, ref=str(fault))))
            time.sleep(chance.random())
            start, victim = time.monotonic(), chance.choice([*workers.processes, *cables])
            if isinstance(victim, Cable):
                victim.cut(chance.random())
            else:
                victim.kill()
                victim.wait()
            eventually(is_back)
            outages.append(time.monotonic() - start)
        stop.set()
        for searcher in searchers:
            searcher.result()

        def all_are_searchable():
            default = next(each for each in client.ask(GetStatus()).collections if each.name == "default")
            return {default.pictures, *(default.searchable[mode] for mode in ("color", "keypoint"))} == {
                20 + 11 * FAULTS
            }

        for submission in sent:
            eventually(lambda id=submission.id: client.ask(GetSubmission(submission=id)).state == "searchable")
        eventually(all_are_searchable)
        checked = dict(answers)
        assert {number: ranking(alone.ask(query(number))) for number in checked} == checked
    print(f"{len(checked)} rankings; back within {max(outages):.1f} s, and {sum(outages) / FAULTS:.1f} s on average")
