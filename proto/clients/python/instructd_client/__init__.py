"""A typed client for the instructd daemon. It needs only the standard library."""

from .client import Client, Conversation
from .connection import CallError
from .endpoint import StartError, socket_path
from .protocol import Answer, Delivery, Query, Removed, Skipped, Source

__all__ = [
    "Answer",
    "CallError",
    "Client",
    "Conversation",
    "Delivery",
    "Query",
    "Removed",
    "Skipped",
    "Source",
    "StartError",
    "socket_path",
]
