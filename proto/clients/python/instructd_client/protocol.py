"""The wire types. `proto/openrpc.json` describes each field, and a test holds these to it.

Enums are `str`, since a newer daemon may send other values.
"""

import os
from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

StrPath = str | os.PathLike[str]
Paths = Sequence[StrPath]


class Query(TypedDict, total=False):
    """A query, apart from its `cwd`."""

    root: StrPath
    dialect: str
    paths: Paths
    mentions: Paths
    options: Mapping[str, object]
    env: Mapping[str, StrPath | None]
    content: bool
    trusted: bool


class PromptOptions(TypedDict, total=False):
    template: str
    profile: str
    tools: list[str]
    vars: Mapping[str, object]


class RenderParams(Query, PromptOptions):
    pass


class SubscribeParams(Query, total=False):
    prompt: PromptOptions
    skills: bool


class OpenParams(Query, total=False):
    key: str
    fork_of: str
    profile: str


class TouchParams(TypedDict, total=False):
    paths: Paths
    mentions: Paths
    profile: str


class Note(TypedDict):
    code: str
    message: str
    line: NotRequired[int]
    related: NotRequired[str]


class Source(TypedDict):
    id: str
    path: str | None
    scope: str
    state: str
    why: str
    bytes: int
    cut_bytes: int
    real_path: NotRequired[str]
    key: NotRequired[str]
    by: NotRequired[str]
    content: NotRequired[str]
    error: NotRequired[str]
    digest: NotRequired[str]
    imports: NotRequired[list[str]]
    notes: NotRequired[list[Note]]


class Skipped(TypedDict):
    path: str
    reason: str
    message: str
    by: NotRequired[str]
    key: NotRequired[str]
    line: NotRequired[int]
    globs: NotRequired[list[str]]


class Skill(TypedDict):
    name: str
    description: str
    path: str
    scope: str
    disable_model_invocation: bool
    in_catalogue: bool


class SkillList(TypedDict):
    skills: list[Skill]
    skipped: list[Skipped]


class ErrorData(TypedDict):
    kind: str
    message: str
    field: NotRequired[str]


class Answer(TypedDict):
    revision: str
    dialect: str
    root: str
    trusted: bool
    sources: list[Source]
    skipped: list[Skipped]
    complete: bool
    env_read: list[str]
    prompt: NotRequired[str]
    skills: NotRequired[SkillList]
    error: NotRequired[ErrorData]


class Removed(TypedDict):
    id: str
    path: str | None
    reason: NotRequired[str]


class Delivery(TypedDict):
    conversation: str
    sources: list[Source]
    changed: list[str]
    removed: list[Removed]
    profile: NotRequired[str]
