"""The contract that both transports keep."""

import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pika
import pytest
from pydantic import ConfigDict

from inkling.errors import InklingError, Invalid, NotFound, TimedOut, TooLarge, Unavailable
from inkling.messages import Done, Model, Request
from inkling_runtime.bus import topology
from inkling_runtime.bus.amqp import AmqpBus
from inkling_runtime.bus.base import CONCURRENCY, in_hand
from inkling_runtime.bus.local import LocalBus
from inkling_runtime.bus.topology import REPLY_TO
from inkling_runtime.wiring import mode_names


class Echoed(Model):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    text: str = ""
    data: bytes = b""
    array: np.ndarray | None = None


class Echo(Echoed, Request[Echoed]):
    service = "echo"


class Hurried(Request[Done]):
    service = "echo"
    timeout = 0.5


def echo(request):
    return Echoed(**vars(request))


def raising(error):
    def handler(_request):
        raise error

    return handler


@pytest.fixture
def amqp(broker_url, prefix):
    bus = AmqpBus(broker_url, prefix)
    yield bus
    bus.close()


@pytest.fixture(params=["local", "amqp"])
def bus(request):
    bus = LocalBus() if request.param == "local" else request.getfixturevalue("amqp")
    yield bus
    bus.close()


def test_text_bytes_and_arrays_arrive_as_they_were_sent(bus):
    bus.serve("echo", lambda: {Echo: echo})
    array = np.arange(24, dtype=np.int16).reshape(2, 3, 4)[:, ::2]
    reply = bus.ask(Echo(text="Łódź 東京", data=bytes(range(256)), array=array))
    assert (reply.text, reply.data) == ("Łódź 東京", bytes(range(256)))
    np.testing.assert_array_equal(reply.array, array, strict=True)


def test_concurrent_callers_each_get_their_own_reply(bus):
    bus.serve("echo", lambda: {Echo: echo})
    texts = [str(number) for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: bus.ask(Echo(text=text)).text, texts)) == texts


def test_an_error_keeps_its_kind_and_message(bus):
    bus.serve("echo", lambda: {Echo: raising(NotFound("no such thing"))})
    with pytest.raises(NotFound, match=r"^no such thing$"):
        bus.ask(Echo())


def test_a_fault_stays_in_the_log_and_the_service_goes_on(bus, caplog):
    bus.serve("echo", lambda: {Hurried: lambda _: Done(), Echo: raising(KeyError("secret"))})
    for _ in range(40):  # more than are ever in hand, which a missing acknowledgement would use up
        with pytest.raises(InklingError, match="echo service failed") as caught:
            bus.ask(Echo())
    assert "secret" not in str(caught.value)
    assert "secret" in caplog.text


def test_a_service_that_is_not_running_is_named(bus):
    with pytest.raises(Unavailable, match="echo service is not running"):
        bus.ask(Echo())


def test_a_request_that_the_service_does_not_know_is_refused(bus):
    bus.serve("echo", lambda: {Hurried: lambda _: Done()})
    with pytest.raises(Invalid, match="'Echo'"):
        bus.ask(Echo())


def test_a_call_ends_at_its_deadline(bus):
    release = threading.Event()
    bus.serve("echo", lambda: {Hurried: lambda _: release.wait(30) and Done(), Echo: echo})
    with pytest.raises(TimedOut, match="echo"):
        bus.ask(Hurried())
    release.set()
    assert bus.ask(Echo(text="next")).text == "next"


def test_a_nested_call_carries_the_id_principal_and_deadline(bus):
    seen = []

    def outer(request):
        seen.append(in_hand.get())
        return bus.ask(request, "inner")

    def inner(request):
        seen.append(in_hand.get())
        return echo(request)

    bus.serve("echo", lambda: {Echo: outer})
    bus.serve("inner", lambda: {Echo: inner})
    bus.ask(Echo())
    first, second = seen
    assert (first.request_id, first.principal) == (second.request_id, second.principal)
    assert second.deadline == pytest.approx(first.deadline, abs=5)


def test_closing_finishes_the_request_in_hand(bus):
    started = threading.Event()

    def slowly(request):
        started.set()
        time.sleep(0.2)
        finished.append(request.text)
        return echo(request)

    finished = []
    bus.serve("echo", lambda: {Echo: slowly})
    bus.send(Echo(text="kept"))
    assert started.wait(30)
    bus.close()
    assert finished == ["kept"]


def test_a_message_too_large_for_the_broker_fails_alone(amqp):
    amqp.serve("echo", lambda: {Echo: echo})
    with pytest.raises(TooLarge, match="16 MiB"):
        amqp.ask(Echo(data=bytes(17 * 2**20)))
    assert amqp.ask(Echo(text="still here")).text == "still here"


def test_other_programs_may_speak_json(amqp, broker_url, prefix):
    amqp.serve("echo", lambda: {Echo: lambda request: Hurried() if request.text == "hello" else None})
    replies, arrived = [], threading.Semaphore(0)

    def replied(_channel, _method, properties, body):
        replies.append((properties.type, json.loads(body)))
        arrived.release()

    with pika.Connection(pika.URLParameters(broker_url)) as connection:
        channel = connection.channel()
        channel.basic_consume(REPLY_TO, replied, auto_ack=True)
        for body in ('{"text": "hello"}', "not JSON"):
            channel.basic_publish("", f"{prefix}.echo", body, pika.BasicProperties(type="Echo", reply_to=REPLY_TO))
            assert arrived.acquire(timeout=30)
    assert replies[0] == ("Hurried", {})
    assert (replies[1][0], replies[1][1]["status"]) == ("Problem", 422)


def test_a_service_comes_back_after_its_queue_is_deleted(amqp, broker_url, prefix):
    amqp.serve("echo", lambda: {Echo: echo})
    with pika.Connection(pika.URLParameters(broker_url)) as connection:
        connection.channel().queue_delete(f"{prefix}.echo")
    for _ in range(300):
        try:
            reply = amqp.ask(Echo(text="back"))
            break
        except Unavailable:
            time.sleep(0.1)
    assert reply.text == "back"


def test_a_call_fails_when_its_service_dies_with_it_in_hand(amqp, broker_url, prefix):
    with pika.Connection(pika.URLParameters(broker_url)) as doomed:
        channel, taken = doomed.channel(), threading.Event()
        channel.queue_declare(f"{prefix}.echo", durable=True, auto_delete=True)
        channel.basic_consume(f"{prefix}.echo", lambda *_: taken.set())
        pending = amqp.send(Echo())
        assert taken.wait(30)
    with pytest.raises(Unavailable, match="echo service is not running"):
        pending.result()


def test_an_unreachable_broker_is_named_without_its_password():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        bus = AmqpBus(f"amqp://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/", "test")
        with pytest.raises(Unavailable, match=r"cannot reach the broker at 127\.0\.0\.1") as caught:
            bus.ask(Echo())
    assert "hunter2" not in str(caught.value)


class Work(Echoed, Request[Echoed]):
    service = "echo"
    durable = True


def test_a_reply_may_be_larger_than_a_message(amqp):
    scores = np.random.default_rng(0).random((1_000_000, 10), np.float32)
    amqp.serve("echo", lambda: {Echo: lambda _: Echoed(array=scores)})
    np.testing.assert_array_equal(amqp.ask(Echo()).array, scores)


def test_a_full_queue_refuses_instead_of_growing(amqp, monkeypatch):
    release = threading.Event()
    monkeypatch.setitem(topology._BOUNDED, "x-max-length", 4)
    amqp.serve("echo", lambda: {Echo: lambda request: release.wait(60) and echo(request)})
    pending = [amqp.send(Echo()) for _ in range(CONCURRENCY + 10)]
    with pytest.raises(Unavailable, match="too busy"):
        pending[-1].result()
    assert amqp.backlog("echo") == (1, 4)
    release.set()
    assert pending[0].result() == Echoed()


def test_durable_work_goes_to_the_next_worker_and_poison_to_the_dead_letters(amqp, broker_url, prefix):
    def die_with_it(times):
        for _ in range(times):
            with pika.Connection(pika.URLParameters(broker_url)) as doomed:
                taken = threading.Event()
                doomed.channel().basic_consume(f"{prefix}.work.echo", lambda *_, taken=taken: taken.set())
                assert taken.wait(30)

    amqp.serve("echo", lambda: {})
    for deaths in (1, topology.DELIVERIES):
        with pika.Connection(pika.URLParameters(broker_url)) as connection:
            topology.declare_work(connection.channel(), f"{prefix}.work.echo", f"{prefix}.dead")
        pending, worker = amqp.send(Work(text="kept")), AmqpBus(broker_url, prefix)
        die_with_it(deaths)
        worker.serve_work("echo", lambda: {Work: echo}, 1)
        if deaths == 1:
            assert (pending.result().text, amqp.dead_letters()) == ("kept", 0)
        else:
            with pytest.raises(InklingError, match="died 5 times"):
                pending.result()
            with pika.Connection(pika.URLParameters(broker_url)) as connection:
                connection.channel().basic_publish(
                    "", f"{prefix}.work.echo", b"junk", pika.BasicProperties(type="Work")
                )
            while amqp.dead_letters() < 2:
                time.sleep(0.05)
        worker.close()


def test_workers_that_start_together_all_get_the_new_queue(broker_url, prefix):
    buses = [AmqpBus(broker_url, prefix) for _ in range(6)]
    with ThreadPoolExecutor(len(buses)) as pool:
        try:
            for name in mode_names():
                list(pool.map(lambda bus, name=name: bus.serve_work(name, dict, 1), buses))
            assert all(bus.connected for bus in buses)
        finally:
            list(pool.map(AmqpBus.close, buses))


def test_a_queue_restored_without_a_consumer_fails_calls_promptly(amqp, broker_url, prefix):
    """Declaring without consuming leaves the state that a broker restores after a crash."""
    with pika.Connection(pika.URLParameters(broker_url)) as connection:
        topology.declare_requests(connection.channel(), f"{prefix}.echo")
    with pytest.raises(Unavailable, match="echo service is not running"):
        amqp.ask(Echo())
    amqp.serve("echo", lambda: {Echo: echo})
    time.sleep(2 * topology.UNUSED_QUEUE_TTL_MS / 1000)
    assert amqp.ask(Echo(text="consumed queues do not expire")).text == "consumed queues do not expire"
