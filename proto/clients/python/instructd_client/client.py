"""Calls, subscriptions and conversations."""

import os
import time
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack, cast

from .connection import CallError, Connection
from .endpoint import Endpoint, socket_path
from .protocol import Answer, Delivery, OpenParams, Query, RenderParams, StrPath, SubscribeParams, TouchParams

# The pause before a new connection, which keeps a daemon that dies at once from using a whole core.
RETRY_SECONDS = 0.2
QUERY_FIELDS = {"cwd", *Query.__annotations__}


def _absolute(path: StrPath) -> str:
    return str(Path(path).absolute())


class Client:
    """Starts `program` if no daemon listens, and sends the variables of `env` that dialects read.

    It holds no connection between calls. So it needs no closing, threads may share it,
    and a restart of the daemon goes unnoticed.
    """

    def __init__(
        self,
        *,
        socket: StrPath | None = None,
        program: StrPath = "instructd",
        env: Mapping[str, str] = os.environ,
    ) -> None:
        # The daemon is started in `/`.
        program = program if isinstance(program, str) and "/" not in program else _absolute(program)
        self._endpoint = Endpoint(Path(socket or socket_path(env)).absolute(), program, env)

    def call(self, method: str, /, **params: object) -> Any:
        """Any method. A call is never repeated after a lost connection."""
        with closing(Connection.open(self._endpoint)) as connection:
            if method == "resolve":
                return connection.resolve(params)
            if method in ("render_prompt", "conversation.open", "hook.offer"):
                # Only an answer says which variables the query reads.
                query = {name: value for name, value in params.items() if name in QUERY_FIELDS}
                connection.resolve({**query, "content": False})
            return connection.request(method, params)

    def resolve(self, cwd: StrPath, **query: Unpack[Query]) -> Answer:
        return cast(Answer, self.call("resolve", cwd=_absolute(cwd), **query))

    def render_prompt(self, cwd: StrPath, **params: Unpack[RenderParams]) -> str:
        return cast(str, self.call("render_prompt", cwd=_absolute(cwd), **params)["prompt"])

    def subscribe(self, cwd: StrPath, **params: Unpack[SubscribeParams]) -> Generator[Answer, None, None]:
        """The present answer, then each different one, across restarts. Closing it unsubscribes."""
        query = {"cwd": _absolute(cwd), **params}
        revision = None
        while True:
            try:
                with closing(Connection.open(self._endpoint)) as connection:
                    for answer in connection.subscribe(query):
                        if answer["revision"] != revision:
                            revision = answer["revision"]
                            yield answer
            except (ConnectionError, CallError):
                # Once it has worked: the daemon is going down, or the folder is gone for now.
                if revision is None:
                    raise
            time.sleep(RETRY_SECONDS)

    def open_conversation(
        self, cwd: StrPath, **params: Unpack[OpenParams]
    ) -> tuple["Conversation", Delivery]:
        """With a known `key`, it goes on with that conversation."""
        delivery: Delivery = self.call("conversation.open", cwd=_absolute(cwd), **params)
        return Conversation(self, delivery["conversation"]), delivery


@dataclass(frozen=True)
class Conversation:
    """Remembers what a model was given, so that each file reaches it once."""

    client: Client
    id: str

    def touch(self, **params: Unpack[TouchParams]) -> Delivery:
        """Adds files that were read or mentioned. Returns what is new, has changed or is gone."""
        return cast(Delivery, self._call("touch", **params))

    def compact(self) -> Delivery:
        """Returns all that applies once more, nested files included."""
        return cast(Delivery, self._call("compact"))

    def move(self, cwd: StrPath) -> Delivery:
        return cast(Delivery, self._call("move", cwd=_absolute(cwd)))

    def fork(self) -> "Conversation":
        """A new conversation that has had the same."""
        return Conversation(self.client, self._call("fork")["conversation"])

    def close(self) -> None:
        self._call("close")

    def _call(self, verb: str, **params: object) -> Any:
        return self.client.call(f"conversation.{verb}", conversation=self.id, **params)
