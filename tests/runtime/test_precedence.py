import os
import sys
import threading

import pytest

from inkling_runtime import precedence


@pytest.mark.skipif(sys.platform != "linux", reason="only there has a thread its own priority")
def test_background_threads_have_a_lower_priority_which_does_not_add_up():
    def niceness():
        return os.getpriority(os.PRIO_PROCESS, threading.get_native_id())

    usual = niceness()
    with precedence.background_pool(1, "outer") as outer, precedence.background_pool(1, "inner") as inner:
        found = outer.submit(lambda: (niceness(), inner.submit(niceness).result())).result()
    assert (found, niceness()) == ((min(usual + precedence.NICENESS, 19),) * 2, usual)


def test_work_gives_way_until_the_search_ends(monkeypatch):
    monkeypatch.setattr(precedence, "PAUSE_SECONDS", 60)
    order = precedence.Precedence()
    order.give_way()
    with order.taken():
        (worker := threading.Thread(target=order.give_way)).start()
        worker.join(0.02)
        assert worker.is_alive()
    worker.join(30)
    assert not worker.is_alive()


def test_a_long_search_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(precedence, "PAUSE_SECONDS", 0)
    order = precedence.Precedence()
    with order.taken():
        (worker := threading.Thread(target=order.give_way)).start()
        worker.join(30)
        assert not worker.is_alive()
