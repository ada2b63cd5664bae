"""A member's end of Flower's Fleet API: what a SuperNode does, less running others' code.

The `flower-supernode` program downloads an app from the coordinator and runs it beside the
member's data. This uses its client, signatures, retries and heartbeat, and asks for messages only.
"""

import contextlib
import secrets
import time
from collections.abc import Callable, Iterator
from typing import Self

import httpx
from flwr.app import Message
from flwr.common.constant import HEARTBEAT_DEFAULT_INTERVAL, HEARTBEAT_PATIENCE
from flwr.common.serde import message_from_proto, message_to_proto
from flwr.proto import fleet_pb2 as fleet
from flwr.proto.heartbeat_pb2 import SendNodeHeartbeatRequest
from flwr.proto.message_pb2 import ObjectTree
from flwr.proto.node_pb2 import Node
from flwr.supercore.heartbeat import HeartbeatSender
from flwr.supercore.retry import RetryInvoker, RetryState, exponential
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor

from federated.deployment import keys
from federated.deployment.enrolment import MemberFolder
from shr_tf.errors import ShrError
from shr_tf.terminal import say

# The coordinator takes a member for dead after this long without a heartbeat.
SILENCE_SECONDS = HEARTBEAT_DEFAULT_INTERVAL * HEARTBEAT_PATIENCE


class _ForgottenError(Exception):
    """The coordinator does not accept this node: it has restarted, or the clocks disagree."""


class _KeyInUseError(Exception):
    """The coordinator still hears, or has only just stopped hearing, from this key."""


class Connection:
    """Waits for the coordinator for as long as it takes, and outlives its restarts."""

    def __init__(self, folder: MemberFolder) -> None:
        self._folder = folder
        invitation = folder.invitation()
        self._address = invitation.address
        key = keys.read_key(folder.key_file)
        self._public_key = keys.public_pem(key.public_key()).encode()
        self._client = FleetHttpClient.from_server_address(
            invitation.address,
            insecure=False,
            root_certificates=invitation.certificate.encode(),
            interceptors=[NodeAuthHttpInterceptor(key, key.public_key())],
        )
        self._retry = RetryInvoker(
            lambda: exponential(0.1, max_delay=5),
            httpx.HTTPError,
            max_tries=None,
            max_time=None,
            on_backoff=self._tell_of_waiting,
            should_giveup=_is_refusal,
        )
        self._node = Node()
        self._heart = HeartbeatSender(self._beat)

    def __enter__(self) -> Self:
        self._activate()
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._heart.stop()
        with contextlib.suppress(httpx.HTTPError):  # Saves the others from waiting for us.
            self._client.DeactivateNode(fleet.DeactivateNodeRequest(node_id=self._node.node_id))
        self._client.close()

    def messages(self) -> Iterator[Message]:
        while True:
            try:
                yield self._next_message()
            except _ForgottenError:
                self._activate()

    def send(self, reply: Message) -> None:
        message_id = vars(reply.metadata)["_message_id"] = secrets.token_hex(32)
        request = fleet.PushMessagesRequest(
            node=self._node,
            messages_list=[message_to_proto(reply)],
            message_object_trees=[ObjectTree(object_id=message_id)],
        )
        with contextlib.suppress(_ForgottenError):  # Nobody waits for this reply any more.
            self._call(self._client.PushMessages, request)

    def _next_message(self) -> Message:
        """Asks often at first, since a round's five messages come close together."""
        request = fleet.PullMessagesRequest(node=self._node)
        pauses = exponential(0.02, multiplier=1.3, max_delay=1)
        while not (mail := self._call(self._client.PullMessages, request).messages_list):
            time.sleep(next(pauses))
        return message_from_proto(mail[0])

    def _activate(self) -> None:
        request = fleet.ActivateNodeRequest(
            public_key=self._public_key, heartbeat_interval=HEARTBEAT_DEFAULT_INTERVAL
        )
        for attempt in range(SILENCE_SECONDS + 2):
            try:
                self._node = Node(node_id=self._call(self._client.ActivateNode, request).node_id)
            except _ForgottenError:
                raise ShrError(
                    "the coordinator refused our signature: check both machines' clocks"
                ) from None
            except _KeyInUseError:
                if not attempt:
                    say(f"Waiting up to {SILENCE_SECONDS} s for our last connection to expire.")
                time.sleep(1)
            else:
                say(f"Connected to {self._address}.")
                return
        raise ShrError(f"another process has joined with the key in {self._folder.path}")

    def _call[Response](self, method: Callable[..., Response], request: object) -> Response:
        try:
            return self._retry.invoke(method, request)
        except httpx.HTTPError as refusal:
            raise self._meaning_of(refusal) from None

    def _meaning_of(self, refusal: httpx.HTTPError) -> Exception:
        if not isinstance(refusal, httpx.HTTPStatusError):
            return ShrError(
                f"{self._address} did not show the invitation's certificate, or it has expired"
            )
        match refusal.response.status_code:
            case httpx.codes.UNAUTHORIZED:
                return _ForgottenError()
            case httpx.codes.PRECONDITION_FAILED:
                return _KeyInUseError()
            case httpx.codes.FORBIDDEN:
                return ShrError(
                    f"not enrolled at {self._address}: send {self._folder.request_file} "
                    "to its coordinator"
                )
        return ShrError(f"{self._address} answered with HTTP {refusal.response.status_code}")

    def _tell_of_waiting(self, retry: RetryState) -> None:
        if retry.tries == 2:  # One failure is usually an idle connection that was closed.
            say(f"Waiting for the coordinator at {self._address}: {retry.exception}")

    def _beat(self) -> bool:
        request = SendNodeHeartbeatRequest(
            node=self._node, heartbeat_interval=HEARTBEAT_DEFAULT_INTERVAL
        )
        with contextlib.suppress(httpx.HTTPError):  # The main thread meets the same trouble.
            return self._client.SendNodeHeartbeat(request).success
        return False


def _is_refusal(error: Exception) -> bool:
    """Anything else, such as a network or a coordinator that is down, may pass."""
    if isinstance(error, httpx.HTTPStatusError):
        return not error.response.is_server_error
    return "CERTIFICATE_VERIFY_FAILED" in str(error)
