"""An agent loop that gives its model each instruction once.

You play the model: type `read PATH`, `compact`, or anything else for a turn without tools.
What a model would be told is printed.
"""

import sys
from contextlib import closing

from instructd_client import Client, Delivery


def tell_model(delivery: Delivery) -> None:
    for source in delivery["sources"]:
        news = "Changed instructions" if source["id"] in delivery["changed"] else "Instructions"
        print(f"{news} from {source['path']}:\n{source['content']}", flush=True)
    for gone in delivery["removed"]:
        print(f"The instructions from {gone['path']} apply no more.", flush=True)


def main() -> None:
    conversation, first = Client().open_conversation(".", dialect="universal")
    with closing(conversation):
        tell_model(first)
        for turn in sys.stdin:
            match turn.strip().split(maxsplit=1):
                case ["read", path]:
                    tell_model(conversation.touch(paths=[path]))
                case ["compact"]:
                    tell_model(conversation.compact())
                case _:
                    tell_model(conversation.touch())


if __name__ == "__main__":
    main()
