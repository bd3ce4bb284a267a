"""Fails when the types fall behind proto/openrpc.json."""

import json
import os
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import get_args, get_origin, get_type_hints, is_typeddict

from instructd_client import protocol
from instructd_client.connection import TAKES_ENV

DOCUMENT = json.loads((Path(__file__).resolve().parents[3] / "openrpc.json").read_text("utf-8"))
SCHEMAS = DOCUMENT["components"]["schemas"]
METHODS = {method["name"]: method for method in DOCUMENT["methods"]}
JSON_TYPES = {
    str: "string",
    int: "integer",
    bool: "boolean",
    list: "array",
    Sequence: "array",
    Mapping: "object",
}


def params(method, *apart):
    """A method's params as one schema, apart from those that the client takes in another way."""
    fields = [param for param in METHODS[method]["params"] if param["name"] not in apart]
    return {
        "type": "object",
        "properties": {field["name"]: field["schema"] for field in fields},
        "required": [field["name"] for field in fields if field["required"]],
    }


class ProtocolTest(unittest.TestCase):
    def assert_fits(self, hint, schema, where):
        """Null is left aside, since the schema allows it for each optional field. A path is sent as text."""
        if get_origin(hint) is UnionType:
            (hint,) = set(get_args(hint)) - {NoneType, os.PathLike[str]}
        schema = (schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf") or [schema])[0]
        if "$ref" in schema:
            return self.assert_fits(hint, SCHEMAS[schema["$ref"].split("/")[-1]], where)
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        if is_typeddict(hint):
            fields = get_type_hints(hint)
            self.assertEqual(set(fields), set(schema["properties"]), where)
            # `path` is always sent, though it may be null.
            required = set(schema.get("required", []))
            self.assertEqual(hint.__required_keys__ - {"path"}, required - {"path"}, where)
            for name, field in fields.items():
                self.assert_fits(field, schema["properties"][name], f"{where}.{name}")
        else:
            self.assertIn(JSON_TYPES[get_origin(hint) or hint], types, where)
            if get_origin(hint) in (list, Sequence):
                self.assert_fits(get_args(hint)[0], schema["items"], where)

    def test_the_types_have_the_fields_of_the_schema(self):
        for hint, schema in (
            (protocol.Query, params("resolve", "cwd", "if_revision")),
            (protocol.RenderParams, params("render_prompt", "cwd")),
            (protocol.SubscribeParams, params("subscribe", "cwd")),
            (protocol.OpenParams, params("conversation.open", "cwd")),
            (protocol.TouchParams, params("conversation.touch", "conversation")),
            (protocol.Answer, SCHEMAS["Answer"]),
            (protocol.Delivery, SCHEMAS["Delivery"]),
        ):
            self.assert_fits(hint, schema, hint.__name__)

    def test_the_variables_go_to_each_method_that_takes_them(self):
        for name in METHODS:
            self.assertEqual(bool(TAKES_ENV.fullmatch(name)), "env" in params(name)["properties"], name)
