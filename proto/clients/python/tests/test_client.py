import faulthandler
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from pathlib import Path

from instructd_client import CallError, Client, StartError, socket_path

PACKAGE = Path(__file__).resolve().parents[1]
BUILD = PACKAGE.parents[2] / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
PATIENCE = 60


def texts(answer):
    return [source["content"] for source in answer["sources"] if "content" in source]


def wait_until(holds):
    while not holds():
        time.sleep(0.005)


class ClientTest(unittest.TestCase):
    def setUp(self):
        # A test that waits in vain ends the run, and shows where it waited.
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        # A daemon in it ends when its socket is removed.
        self.base = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.repo = self.base / "repo"
        (self.repo / ".git").mkdir(parents=True)
        self.env = {
            "PATH": f"{BUILD}:{os.environ['PATH']}",
            "HOME": str(self.base / "home"),
            "XDG_RUNTIME_DIR": str(self.base / "run"),
            "INSTRUCTD_ETC_DIR": str(self.base / "etc"),
        }
        self.client = Client(env=self.env)

    def write(self, relative, text):
        """One whole save, so that it causes one push."""
        path = Path(os.path.normpath(self.repo / relative))
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.base / "draft").write_text(text, "utf-8")
        (self.base / "draft").rename(path)

    def info(self, env=None):
        """Empty if no daemon listens. It starts none."""
        ran = subprocess.run(
            ["instructd", "status", "--json"], env=env or self.env, capture_output=True, check=False
        )
        return json.loads(ran.stdout) if ran.returncode == 0 else {}

    def kill_daemon(self):
        pid = self.info()["pid"]
        os.kill(pid, signal.SIGKILL)
        return pid

    def test_a_subscriber_gets_each_edit_once_and_outlasts_the_daemon(self):
        self.write("AGENTS.md", "One.")
        with closing(self.client.subscribe(self.repo)) as answers, ThreadPoolExecutor() as pool:
            self.assertEqual(texts(next(answers)), ["One."])
            self.write("AGENTS.md", "Twö 🙂")
            self.assertEqual(texts(next(answers)), ["Twö 🙂"])

            killed = self.kill_daemon()
            answer = pool.submit(next, answers)
            wait_until(lambda: (info := self.info()).get("subscriptions") == 1 and info["pid"] != killed)
            self.write("AGENTS.md", "Three.")
            self.assertEqual(texts(answer.result()), ["Three."])
        wait_until(lambda: self.info()["subscriptions"] == 0)

    def test_a_conversation_outlasts_the_daemon(self):
        self.write("AGENTS.md", "Root.")
        self.write("api/AGENTS.md", "Nested.")
        self.write("web/AGENTS.md", "Web.")
        conversation, first = self.client.open_conversation(self.repo, dialect="universal")
        self.assertEqual(texts(first), ["Root."])
        self.kill_daemon()
        self.assertEqual(texts(conversation.touch(paths=["api/a.py"])), ["Nested."])
        self.assertEqual(texts(conversation.fork().touch(paths=["api/b.py"])), [])
        self.assertEqual(texts(conversation.compact()), ["Root.", "Nested."])
        self.assertEqual(texts(conversation.move(self.repo / "web")), ["Web."])
        conversation.close()
        with self.assertRaises(CallError) as refusal:
            conversation.touch()
        self.assertEqual(refusal.exception.kind, "not_found")

    def test_the_example_tells_its_model_each_thing_once(self):
        self.write("AGENTS.md", "Root.")
        self.write("api/AGENTS.md", "Nested.")
        told = subprocess.check_output(
            [sys.executable, PACKAGE / "examples/agent_loop.py"],
            input="hello\nread api/a.py\nread api/b.py\ncompact\n",
            cwd=self.repo,
            env={**self.env, "PYTHONPATH": str(PACKAGE)},
            text=True,
        )
        self.assertEqual(told.splitlines()[1::2], ["Root.", "Nested.", "Root.", "Nested."])

    def test_the_clients_variables_count_not_the_daemons(self):
        self.client.call("server.info")
        self.write("codex/AGENTS.md", "Personal.")
        self.write("../home/.config/opencode/opencode.json", '{"instructions": ["{env:STYLE}.md"]}')
        self.write("terse.md", "Be terse.")
        client = Client(env={**self.env, "CODEX_HOME": str(self.repo / "codex"), "STYLE": "terse"})
        self.assertIn("Personal.", client.render_prompt(self.repo, dialect="codex"))
        self.assertEqual(texts(client.resolve(self.repo, dialect="codex", env={"CODEX_HOME": None})), [])
        self.assertEqual(texts(client.resolve(self.repo, dialect="opencode")), ["Be terse."])
        self.assertIn("Be terse.", client.render_prompt(self.repo, dialect="opencode"))
        _, first = client.open_conversation(self.repo, dialect="opencode", key="a")
        self.assertEqual(texts(first), ["Be terse."])
        with closing(client.subscribe(self.repo, dialect="opencode")) as answers:
            self.assertEqual(texts(next(answers)), ["Be terse."])

    def test_a_path_object_is_taken_wherever_a_path_is(self):
        self.write("api/AGENTS.md", "Nested.")
        self.write("codex/AGENTS.md", "Personal.")
        client, read = Client(env=self.env, program=BUILD / "instructd"), [Path("api/a.py")]
        with chdir(self.repo):
            answer = client.resolve(".", root=Path(), dialect="universal", paths=read, mentions=read)
        self.assertEqual(texts(answer), ["Nested."])
        conversation, _ = client.open_conversation(self.repo, dialect="universal")
        self.assertEqual(texts(conversation.touch(paths=read)), ["Nested."])
        answer = client.call(
            "resolve", cwd=self.repo, dialect="codex", env={"CODEX_HOME": self.repo / "codex"}
        )
        self.assertEqual(texts(answer), ["Personal."])

    def test_a_current_revision_brings_no_answer(self):
        revision = self.client.resolve(self.repo)["revision"]
        again = self.client.call("resolve", cwd=str(self.repo), if_revision=revision)
        self.assertEqual(again, {"revision": revision, "unchanged": True})

    def test_it_finds_the_socket_where_the_daemon_puts_it(self):
        for variables in (
            {"INSTRUCTD_SOCKET": str(self.base / "own.sock")},
            {"XDG_RUNTIME_DIR": "relative", "XDG_STATE_HOME": str(self.base / "state")},
            {"INSTRUCTD_SOCKET": "", "XDG_RUNTIME_DIR": ""},
        ):
            env = self.env | variables
            self.assertEqual(Client(env=env).call("server.info")["pid"], self.info(env)["pid"])

    def test_a_refusal_names_its_kind_and_field(self):
        with self.assertRaises(CallError) as refusal:
            next(self.client.subscribe(self.base / "missing"))
        self.assertEqual((refusal.exception.kind, refusal.exception.field), ("invalid_params", "cwd"))

    def test_a_request_that_is_too_large_is_refused(self):
        with self.assertRaises(CallError) as refusal:
            self.client.render_prompt(self.repo, vars={"a": "x" * (5 << 20)})
        self.assertEqual(refusal.exception.kind, "too_large")

    def test_a_daemon_that_cannot_start_says_why(self):
        with self.assertRaisesRegex(StartError, "No such file.*none"):
            Client(env=self.env, program=str(self.base / "none")).call("server.info")
        (self.base / "open").mkdir()
        (self.base / "open").chmod(0o777)
        with self.assertRaisesRegex(StartError, "others can write"):
            Client(env=self.env, socket=self.base / "open/a.sock").call("server.info")

    @unittest.skipUnless(os.geteuid() == 0, "chown needs root")
    def test_another_users_socket_is_refused(self):
        self.client.call("server.info")
        os.chown(socket_path(self.env), 12345, 12345)
        with self.assertRaisesRegex(PermissionError, "belongs to another user"):
            self.client.call("server.info")
