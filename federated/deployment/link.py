"""Flower's SuperLink, inside the coordinator's process and with only its Fleet API served.

The `flower-superlink` program serves its Control API on the members' port, where anyone may
register a node or submit code without logging in. Here those routes do not exist.
"""

import contextlib
import secrets
import socket
import threading
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, cast

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request, Response
from flwr.app import Message
from flwr.common.constant import NOOP_ACCOUNT_NAME, NOOP_FLWR_AID, SUPERLINK_NODE_ID
from flwr.proto.fleet_pb2 import PullMessagesRequest, PushMessagesRequest
from flwr.proto.message_pb2 import ObjectTree
from flwr.server.superlink.linkstate import InMemoryLinkState, LinkStateFactory
from flwr.supercore.constant import (
    FLEET_HTTP_PUBLIC_KEY_HEADER,
    FLWR_IN_MEMORY_DB_NAME,
    NOOP_FEDERATION_ID,
    TaskType,
)
from flwr.supercore.error import http_error_translator
from flwr.supercore.object_store import ObjectStoreFactory
from flwr.supercore.protobuf.translation import ProtobufTranslationMiddleware
from flwr.supercore.task_identity import TaskIdentity
from flwr.superlink.federation import NoOpFederationManager
from flwr.superlink.routers.fleet.node_auth import NodeAuthMiddleware
from flwr.superlink.routers.fleet.router import router as fleet_router
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint

from federated.deployment.protocol import Fault
from shr_tf.errors import ShrError

_ROUTES = {
    "/v1/fleet/activate-node",
    "/v1/fleet/deactivate-node",
    "/v1/fleet/send-node-heartbeat",
    "/v1/fleet/pull-messages",
    "/v1/fleet/push-messages",
}


class Link:
    """Carries messages to the enrolled members' nodes, and their replies back."""

    def __init__(self) -> None:
        self._factory = LinkStateFactory(
            FLWR_IN_MEMORY_DB_NAME, NoOpFederationManager(), ObjectStoreFactory()
        )
        self._state = cast(InMemoryLinkState, self._factory.state())
        self._run_id = self._start_run()
        self._admitted: dict[str, int] = {}  # By the header that names a key.
        self._asked: dict[int, str] = {}  # The id of each node's message.
        self._overdue: set[int] = set()

    def register(self, public_key: str) -> int:
        """The number of the node that has this key."""
        known = self._state.get_node_id_by_public_key(public_key.encode())
        return known or self._state.create_node(
            NOOP_FLWR_AID, NOOP_ACCOUNT_NAME, public_key.encode(), heartbeat_interval=0
        )

    def admit(self, public_keys: Iterable[str]) -> None:
        """Let in the nodes that have these keys, and from now on no others."""
        admitted = {b64encode(key.encode()).decode(): self.register(key) for key in public_keys}
        self._admitted = admitted
        for node in self._state.get_nodes(self._run_id) - set(admitted.values()):
            self._state.deactivate_node(node)

    def present(self) -> set[int]:
        """The nodes whose heart beats, less those still stuck on a message that timed out."""
        return self._state.get_nodes(self._run_id) - self._overdue

    def traffic(self) -> tuple[int, int]:
        """The bytes of all messages sent and received so far."""
        run = self._state.get_run(run_ids=[self._run_id])[0]
        return run.bytes_sent, run.bytes_recv

    def exchange(self, messages: Iterable[Message], timeout: float) -> dict[int, Message | Fault]:
        """Send one message to each of some nodes. Returns each one's reply, or why it has none."""
        for message in messages:
            self._post(message, timeout)
        results: dict[int, Message | Fault] = {}
        deadline = time.monotonic() + timeout
        while waiting := self._asked.keys() - results.keys():
            # Both are read first, so that a reply sent just before still counts.
            late, online = time.monotonic() > deadline, self._state.get_nodes(self._run_id)
            replies = self._replies()
            for node in waiting:
                if reply := replies.get(node):
                    results[node] = Fault.of(reply) if reply.has_error() else reply
                elif node not in online:
                    results[node] = Fault.GONE
                elif late:
                    results[node] = Fault.LATE
                    self._overdue.add(node)
            if not waiting & results.keys():
                time.sleep(0.01)
        self._forget_messages()
        return results

    @contextlib.contextmanager
    def serving(self, host: str, port: int, certificate: Path, key: Path) -> Iterator[None]:
        config = uvicorn.Config(
            self._app(),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="critical",
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=1,
        )
        config.load()
        server = uvicorn.Server(config)
        with _listener(host, port) as listener:
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            try:
                yield
            finally:
                server.should_exit = True
                thread.join()

    def _start_run(self) -> int:
        run_id = self._state.create_run(
            None, None, None, {}, NOOP_FEDERATION_ID, None, NOOP_FLWR_AID, TaskType.SERVER_APP
        )
        task = cast(int, self._state.get_run(run_ids=[run_id])[0].primary_task_id)
        self._state.claim_task(task)
        self._state.activate_task(task)
        self._state.task_token_store.clear()  # A task in this very process needs no heartbeat.
        TaskIdentity.run_id, TaskIdentity.task_id = run_id, task
        TaskIdentity.node_id = SUPERLINK_NODE_ID
        return run_id

    def _post(self, message: Message, timeout: float) -> None:
        """The content goes inside the message, so Flower's object routes can stay closed."""
        message_id = vars(message.metadata)["_message_id"] = secrets.token_hex(32)
        message.metadata.ttl = timeout + 60  # Ours is the deadline that counts.
        self._state.object_store.preregister(self._run_id, ObjectTree(object_id=message_id))
        self._asked[message.metadata.dst_node_id] = message_id
        self._state.store_messages([message])

    def _replies(self) -> dict[int, Message]:
        """By sender."""
        return {
            reply.metadata.src_node_id: reply
            for reply in self._state.get_messages(dst_node_id=SUPERLINK_NODE_ID)
            if self._is_awaited(reply.metadata.src_node_id, reply.metadata.reply_to_message_id)
        }

    def _is_awaited(self, sender: int, reply_to: str) -> bool:
        """No node can answer an earlier message, or in another's place."""
        return reply_to == self._asked.get(sender)

    def _forget_messages(self) -> None:
        self._asked.clear()
        with self._state.lock_message_store:
            self._state.cancel_messages(run_id=self._run_id)
            self._state.message_store.clear()  # Flower would keep each one's metadata for ever.
        self._state.delete_sessions_in_run(self._run_id)
        self._state.object_store.delete_objects_in_run(self._run_id)

    def _app(self) -> FastAPI:
        middleware: list[Any] = [
            Middleware(BaseHTTPMiddleware, dispatch=self._turn_away_strangers),
            Middleware(BaseHTTPMiddleware, dispatch=http_error_translator),
            Middleware(ProtobufTranslationMiddleware),
            Middleware(NodeAuthMiddleware),
        ]
        app = FastAPI(openapi_url=None, middleware=middleware)
        app.state.linkstate_factory = self._factory
        app.state.enable_supernode_auth = True
        app.include_router(fleet_router, dependencies=[Depends(self._inspect)])
        return app

    async def _turn_away_strangers(self, request: Request, go: RequestResponseEndpoint) -> Response:
        """Before the body is read. Flower then checks that the caller owns the key it names."""
        known = request.headers.get(FLEET_HTTP_PUBLIC_KEY_HEADER) in self._admitted
        if known and request.method == "POST" and request.scope["path"] in _ROUTES:
            return await go(request)
        return Response(status_code=403)

    async def _inspect(self, request: Request) -> None:
        """Sees each request that Flower has authenticated, before Flower acts on it."""
        match body := request.state.protobuf_request:
            case PullMessagesRequest():
                self._overdue.discard(body.node.node_id)
            case PushMessagesRequest():
                self._note_reply(body)

    def _note_reply(self, push: PushMessagesRequest) -> None:
        """Flower would pass a member's message on to any other member."""
        node = push.node.node_id
        for reply in (message.metadata for message in push.messages_list):
            route = reply.src_node_id, reply.dst_node_id
            if not reply.reply_to_message_id or route != (node, SUPERLINK_NODE_ID):
                raise HTTPException(status_code=400)
            # Until now it was delivered at each request, in case it was lost on the way.
            if self._is_awaited(node, reply.reply_to_message_id):
                self._state.acknowledge_messages([reply.reply_to_message_id])


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ShrError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Saves 40 ms a request.
    return listener
