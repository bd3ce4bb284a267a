"""One connection to the daemon, and the variables that go with its requests."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from .endpoint import Endpoint
from .protocol import Answer, ErrorData

TAKES_ENV = re.compile(
    r"resolve|render_prompt|subscribe|explain|doctor|conversation\.open|hook\.offer|(profile|permission|skill)\..*"
)


class CallError(Exception):
    """The daemon has refused a call."""

    def __init__(self, data: ErrorData) -> None:
        super().__init__(data["message"])
        self.kind = data["kind"]
        self.field = data.get("field")


class Connection:
    """Makes one call at a time. Raises `ConnectionError` once the daemon is gone."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._env = endpoint.env
        self._socket = endpoint.open()
        self._lines = self._socket.makefile("rb")
        try:
            self._names: set[str] = set(self.request("server.info", {})["env"])
        except BaseException:
            self.close()
            raise

    @classmethod
    def open(cls, endpoint: Endpoint) -> Self:
        try:
            return cls(endpoint)
        except ConnectionError:
            # A daemon that is going down may still take a connection.
            return cls(endpoint)

    def close(self) -> None:
        self._lines.close()
        self._socket.close()

    def request(self, method: str, params: Mapping[str, Any]) -> Any:
        if TAKES_ENV.fullmatch(method):
            ours = {name: self._env.get(name) for name in self._names}
            params = {**params, "env": {**ours, **(params.get("env") or {})}}
        # The daemon has another working folder. It takes `paths` and `mentions` from `cwd`.
        folders = {name: Path(params[name]).absolute() for name in ("cwd", "root") if params.get(name)}
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {**params, **folders}}
        self._socket.sendall(json.dumps(request, default=os.fspath).encode() + b"\n")
        while "id" not in (reply := self._receive()):
            pass  # A last push to a subscription that is being ended.
        if "error" in reply:
            raise CallError(reply["error"]["data"])
        return reply["result"]

    def resolve(self, params: Mapping[str, Any]) -> Any:
        """Asks until the daemon has had each variable that the query reads."""
        while True:
            result = self.request("resolve", params)
            if "unchanged" in result or not self._learn(result):
                return result

    def subscribe(self, params: Mapping[str, Any]) -> Iterator[Answer]:
        subscription = self.request("subscribe", params)
        while True:
            message = self._receive()
            if message.get("method") != "changed" or message["params"]["subscription"] != subscription:
                continue
            answer = message["params"]["result"]
            if self._learn(answer):
                self.request("unsubscribe", {"subscription": subscription})
                subscription = self.request("subscribe", params)
            else:
                yield answer

    def _learn(self, answer: Answer) -> bool:
        """Adds the unsent variables that an answer has read. Returns whether to ask again."""
        lacking = {name for name in answer["env_read"] if name in self._env} - self._names
        self._names |= lacking
        return bool(lacking)

    def _receive(self) -> Any:
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the connection to the daemon was lost")
        return json.loads(line)
