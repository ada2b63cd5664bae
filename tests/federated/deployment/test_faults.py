"""Real TLS, authentication and masking on loopback, with members in threads whose training is
scripted: the member in place n moves every weight by STEP * (n + 1), and has n + 1 images."""

import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import httpx
import numpy as np
import pytest
from flwr.app import Message
from flwr.common import ndarray_to_bytes
from flwr.common.secure_aggregation.secaggplus_constants import RECORD_KEY_CONFIGS, Key
from flwr.common.serde import message_from_proto
from flwr.proto.fab_pb2 import GetFabRequest
from flwr.supernode.fleet_http_client import FleetHttpClient
from loopback import free_address, wait_until

from federated.client import Update, log_names
from federated.deployment import link, member, protocol
from federated.deployment.connection import Connection
from federated.deployment.coordinator import coordinate
from federated.deployment.enrolment import CoordinatorFolder, MemberFolder, split_address
from federated.deployment.protocol import Fault
from federated.deployment.rules import Rules
from federated.deployment.status import summarise
from federated.federation import Federation
from federated.plan import Plan
from shr_tf.errors import ShrError
from shr_tf.training.epochs import DivergedError
from shr_tf.training.flat_variables import FlatVariables
from shr_tf.training.hardware import Hardware
from shr_tf.training.recipe import Start

STEP = 1e-3
LOSS = 0.7321
NAMES = ["ada", "bo", "cy", "di", "ed"]


class Stage:
    """`script[name, round]` is called before that member's training, and may raise."""

    def __init__(self, path, recipe, pool):
        self.path, self.recipe, self.pool = path, recipe.fitted_to([]), pool
        self.folder = CoordinatorFolder(path / "hub")
        self.invitation = self.folder.create(free_address())
        self.script, self.trained, self.over = {}, [], threading.Event()
        self.model = self.recipe.build()
        # The seed will not do: members' threads draw their retry pauses from the same generator.
        self.recipe = replace(self.recipe, start=Start(False, self.model.get_weights()))

    def enrol(self, *names):
        for name in names:
            self.folder.enrol(MemberFolder(self.path / name).create(self.invitation, name))

    def join(self, name, kind=member.Member):
        def take_part():
            with Connection(MemberFolder(self.path / name)) as connection:
                kind([None] * (NAMES.index(name) + 1), 2).take_part(connection, None)

        return self.pool.submit(take_part)

    def start(self, count):
        self.enrol(*NAMES[:count])
        return [self.join(name) for name in NAMES[:count]]

    def trainer(self, plan, hardware):
        def train(weights, pairs, client, round_index, after_step):
            self.trained.append((NAMES[client], round_index))
            self.script.get((NAMES[client], round_index), lambda: None)()
            logs = np.full(len(log_names(self.model, plan)), LOSS + client, np.float32)
            weight = np.float32(1 if plan.private else len(pairs))
            return Update(np.full_like(weights, STEP * (client + 1)), logs, weight)

        return SimpleNamespace(plan=plan, train=train)

    def run(self, rounds, rules=None, **options):
        federation = Federation(rounds, local_epochs=1, **options)
        return coordinate(self.folder, self.recipe, federation, rules or Rules(), self.path / "run")

    def moved(self):
        with np.load(self.path / "run/checkpoint.npz") as checkpoint:
            return checkpoint["weights"] - FlatVariables(self.model.weights).read()

    def faults(self):
        rows = summarise(self.folder)["members"].items()
        return {name: row["last_fault"] for name, row in rows if row["last_fault"]}


def mean_step(*places):
    counts = np.array(places) + 1
    return STEP * np.average(counts, weights=counts)


def throw(error):
    def thrower():
        raise error

    return thrower


@pytest.fixture
def stage(tmp_path, tiny, monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        stage = Stage(tmp_path, tiny, pool)
        monkeypatch.setattr(member, "LocalTrainer", stage.trainer)
        monkeypatch.setattr("shr_tf.training.report._save", lambda *_: None)  # Slow to draw.
        waiting = Connection._tell_of_waiting

        def stop_when_over(connection, retry):  # A member would wait for ever.
            if stage.over.is_set():
                raise SystemExit
            waiting(connection, retry)

        monkeypatch.setattr(Connection, "_tell_of_waiting", stop_when_over)
        yield stage
        stage.over.set()


@pytest.fixture
def serving(stage):
    """A link with no run, that admits ada."""
    stage.enrol("ada")
    open_link = link.Link()
    open_link.admit(stage.folder.roster().enrolled.values())
    where = split_address(stage.invitation.address)
    with open_link.serving(*where, stage.folder.certificate_file, stage.folder.key_file):
        yield open_link


def test_a_members_public_key_is_no_use_without_its_private_key(stage, serving):
    MemberFolder(stage.path / "bo").create(stage.invitation, "bo")
    ada, bo = (Connection(MemberFolder(stage.path / name)) for name in ("ada", "bo"))
    bo._public_key = bo._client._interceptors[0]._public_key_bytes = ada._public_key
    with pytest.raises(ShrError, match="refused our signature"), bo:
        pass
    with ada:
        assert len(serving.present()) == 1
    assert not serving.present()


def test_flowers_other_routes_are_closed_even_to_members_and_so_is_plain_http(stage, serving):
    ada = Connection(MemberFolder(stage.path / "ada"))
    with ada, pytest.raises(httpx.HTTPStatusError, match="403"):
        ada._client.GetFab(GetFabRequest(node=ada._node))
    trust = ssl.create_default_context(cadata=stage.invitation.certificate)
    for route in ("docs", "v1/control/start-run", "v1/control/register-node"):
        assert httpx.post(
            f"https://{stage.invitation.address}/{route}", verify=trust
        ).is_client_error
    with pytest.raises(httpx.TransportError):
        httpx.get(f"http://{stage.invitation.address}/")


def test_a_member_cannot_send_messages_in_the_coordinators_name(stage, serving):
    with Connection(MemberFolder(stage.path / "ada")) as ada:
        (node,) = serving.present()
        with pytest.raises(ShrError, match="HTTP 400"):
            ada.send(Message(protocol.pack(model=b"forged"), node, protocol.FAREWELL))
        question = Message(protocol.pack(n=1), node, protocol.ROLL_CALL)
        exchange = stage.pool.submit(serving.exchange, [question], 60)
        asked = next(ada.messages())
        astray = Message(protocol.pack(model=b"forged"), reply_to=asked)
        astray.metadata.dst_node_id = node
        with pytest.raises(ShrError, match="HTTP 400"):
            ada.send(astray)
        ada.send(Message(protocol.pack(n=2), reply_to=asked))
        assert protocol.unpack(exchange.result()[node])["n"] == 2


def test_a_message_lost_on_the_way_is_sent_again(stage, serving):
    with Connection(MemberFolder(stage.path / "ada")) as ada:
        (node,) = serving.present()
        question = Message(protocol.pack(n=1), node, protocol.ROLL_CALL)
        exchange = stage.pool.submit(serving.exchange, [question], 60)
        _lost, again = next(ada.messages()), next(ada.messages())
        ada.send(Message(protocol.pack(n=2), reply_to=again))
        assert protocol.unpack(exchange.result()[node])["n"] == 2


def test_members_that_diverge_fail_or_die_miss_their_rounds_and_spoil_nothing(stage):
    stage.script = {
        ("ada", 0): throw(DivergedError("the loss is nan")),
        ("bo", 0): throw(OSError("no disk")),
        ("ed", 1): throw(SystemExit()),
    }
    stage.start(5)
    report = stage.run(3)
    expected = mean_step(2, 3, 4) + 2 * mean_step(0, 1, 2, 3)
    np.testing.assert_allclose(stage.moved(), expected, rtol=1e-3)
    assert report["history"][0]["loss"] == pytest.approx(LOSS + (2 * 3 + 3 * 4 + 4 * 5) / 12, 1e-4)
    assert stage.faults() == {
        "ada": f"round 1: {Fault.DIVERGED.wording}",
        "bo": f"round 1: {Fault.FAILED.wording}",
        "ed": f"round 2: {Fault.GONE.wording}",
    }


def test_a_hung_member_is_waited_for_once_and_may_come_back(stage, monkeypatch):
    release, clock, sent = threading.Event(), SimpleNamespace(sleep=time.sleep, now=0), []
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(link, "time", clock)
    send = Connection.send
    monkeypatch.setattr(Connection, "send", lambda c, reply: (send(c, reply), sent.append(reply)))

    def hang():
        wait_until(lambda: len(sent) == 4 * 3 + 3, 120)  # All but di's masked vector.
        clock.now += Rules.timeout + 1
        release.wait()

    def let_di_go():
        release.set()
        wait_until(lambda: summarise(stage.folder)["members"]["di"]["connected"], 120)

    stage.script = {("di", 0): hang, ("ada", 1): let_di_go}
    stage.start(4)
    try:
        stage.run(3)
    finally:
        release.set()
    expected = 2 * mean_step(0, 1, 2) + mean_step(0, 1, 2, 3)
    np.testing.assert_allclose(stage.moved(), expected, rtol=1e-3)
    assert stage.faults() == {"di": f"round 1: {Fault.LATE.wording}"}


def test_members_are_enrolled_and_revoked_during_a_run(stage):
    def add_ed():
        stage.enrol("ed")
        wait_until(lambda: "ed" in stage.folder.status_file.read_text().split('"'), 120)
        stage.join("ed")
        wait_until(lambda: summarise(stage.folder)["members"]["ed"]["connected"], 120)

    def revoke():
        stage.folder.revoke("bo")
        wait_until(lambda: Fault.GONE.wording in stage.folder.status_file.read_text(), 120)

    stage.script = {("ada", 0): add_ed, ("bo", 1): revoke}
    members = stage.start(4)
    report = stage.run(3)
    expected = mean_step(0, 1, 2, 3) + 2 * mean_step(0, 2, 3, 4)
    np.testing.assert_allclose(stage.moved(), expected, rtol=1e-3)
    assert report["clients"] == [1, 2, 3, 4, 5]
    with pytest.raises(ShrError, match="not enrolled"):
        members[1].result()


def test_with_too_few_a_round_waits_for_more(stage, capsys):
    stage.script = {("cy", 0): throw(SystemExit())}
    members = stage.start(3)
    stage.enrol("di")
    run = stage.pool.submit(stage.run, 1, Rules(wait=0))
    members[2].exception()
    printed = []
    wait_until(lambda: printed.append(capsys.readouterr().err) or "no sum" in "".join(printed))
    assert not (stage.path / "run/model.keras").exists()
    stage.join("di")
    run.result()
    np.testing.assert_allclose(stage.moved(), mean_step(0, 1, 3), rtol=1e-3)


def test_a_round_that_keeps_failing_stops_the_run_and_keeps_the_last_one(stage):
    stage.script = {("cy", 1): throw(DivergedError("the loss is nan"))}
    stage.start(3)
    with pytest.raises(ShrError, match="round 2 failed 3 times"):
        stage.run(3)
    np.testing.assert_allclose(stage.moved(), mean_step(0, 1, 2), rtol=1e-3)


def test_a_sum_whose_masks_do_not_cancel_is_discarded(stage):
    class Garbling(member.Member):
        def answer(self, message):
            reply = super().answer(message)
            record = reply.content.config_records.get(RECORD_KEY_CONFIGS, {})
            if Key.MASKED_PARAMETERS in record and ("cy", 1) not in stage.trained:
                noise = np.random.default_rng(0).integers(2**32, size=size, dtype=np.uint32)
                record[Key.MASKED_PARAMETERS][1] = ndarray_to_bytes(noise)
            return reply

    size = stage.model.count_params() + 3
    stage.start(2)
    stage.enrol("cy")
    stage.join("cy", Garbling)
    report = stage.run(2)
    assert [logs.get("discarded") for logs in report["history"]] == [True, None]
    np.testing.assert_allclose(stage.moved(), mean_step(0, 1, 2), rtol=1e-3)


def test_only_the_drawn_members_train(stage):
    stage.start(5)
    stage.run(2, clients_per_round=3)
    drawn = [[NAMES.index(name) for name, at in stage.trained if at == index] for index in (0, 1)]
    assert list(map(len, drawn)) == [3, 3]
    np.testing.assert_allclose(stage.moved(), sum(mean_step(*d) for d in drawn), rtol=1e-3)


def test_a_private_run_has_a_fixed_denominator_and_records_no_counts(stage):
    stage.script = {("di", 0): throw(DivergedError("the loss is nan"))}
    stage.start(4)
    report = stage.run(1, clip_norm=1.0, noise_multiplier=1e-6)
    np.testing.assert_allclose(stage.moved(), STEP * (1 + 2 + 3) / 4, rtol=1e-2)
    assert not {"clients", "members"} & set(report)
    assert list(report["history"][0]) == ["epsilon"]
    assert not any(row["images"] for row in summarise(stage.folder)["members"].values())


def test_privacy_with_sampling_is_refused(stage):
    stage.enrol(*NAMES)
    with pytest.raises(ShrError, match="cannot be combined"):
        stage.run(1, clip_norm=1.0, noise_multiplier=1.0, clients_per_round=3)


def test_nothing_leaves_a_member_but_masked_values_keys_and_a_count(stage, monkeypatch, capsys):
    secret, sent = "passport-of-Jane-Doe.png", []
    push = FleetHttpClient.PushMessages
    monkeypatch.setattr(FleetHttpClient, "PushMessages", lambda c, r: sent.append(r) or push(c, r))
    stage.script = {
        ("di", 0): throw(ShrError(f"{secret} is damaged")),
        ("di", 1): throw(DivergedError(secret)),
        ("di", 2): throw(KeyError(secret)),
    }
    stage.start(4)
    stage.run(3)
    assert capsys.readouterr().err.count(secret) == 3  # In the member's own log.
    wire = b"".join(request.SerializeToString() for request in sent)
    assert secret.encode() not in wire
    assert not any(kind(LOSS).tobytes() in wire for kind in (np.float32, np.float64))
    replies = [message_from_proto(request.messages_list[0]) for request in sent]
    errors = {(r.error.code, r.error.reason or None) for r in replies if r.has_error()}
    assert errors == {(Fault.FAILED.code, None), (Fault.DIVERGED.code, None)}
    records = [record for r in replies if r.has_content() for record in r.content.values()]
    assert {key for record in records for key in record} == {
        *("weight", "num_examples", "code", "message"),
        *("pk1", "pk2", "dsts", "ctxts", "masked_params", "nids", "shares"),
    }
    assert {record["message"] for record in records if "message" in record} == {""}


@pytest.mark.parametrize("model", ["tiny", "/etc/model.keras", "default"])
def test_a_member_follows_only_its_own_version_and_opens_no_file_for_a_plan(stage, model):
    link.Link()
    plan = Plan(replace(stage.recipe, model=model, start=None), 1).to_json()
    version = "shr-tf 99" if model == "tiny" else protocol.VERSION
    call = Message(protocol.pack(version=version, plan=plan), 7, protocol.ROLL_CALL)
    assert Fault.of(member.Member([None], 3).answer(call)) is Fault.INCOMPATIBLE


def test_the_coordinator_stops_if_its_members_keep_failing_the_roll_call(stage, monkeypatch):
    monkeypatch.setattr(member, "LocalTrainer", mock.Mock(side_effect=MemoryError))
    stage.start(3)
    with pytest.raises(ShrError, match="failed 3 roll calls"):
        stage.run(1)
    assert len(stage.faults()) == 3


def test_a_member_trains_on_its_own_hardware(stage):
    link.Link()
    mixed = member.Member([None], 3, Hardware(mixed_precision=True))
    plan = Plan(replace(stage.recipe, start=None), 1).to_json()
    with mock.patch.object(member, "LocalTrainer") as trainer:
        mixed.answer(
            Message(protocol.pack(version=protocol.VERSION, plan=plan), 7, protocol.ROLL_CALL)
        )
    assert trainer.call_args.args[1].mixed_precision


def test_a_member_gives_nothing_to_a_request_to_train_without_masking(stage):
    link.Link()
    alone = member.Member([None], 3)
    plan = Plan(replace(stage.recipe, start=None), 1).to_json()
    call = Message(protocol.pack(version=protocol.VERSION, plan=plan), 7, protocol.ROLL_CALL)
    assert protocol.unpack(alone.answer(call))["weight"] == 1
    assert alone.answer(Message(protocol.pack(), 7, protocol.TRAIN)).has_error()
    assert not stage.trained
