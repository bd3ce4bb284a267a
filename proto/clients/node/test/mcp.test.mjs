// `instructd mcp`, as the official SDK's client sees it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Sandbox, waitUntil } from "./sandbox.mjs";

const uri = "instructd://instructions";

const ERAS = {
  "resources/subscribe": {
    mode: "legacy",
    async subscribe(client) {
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
  },
  "subscriptions/listen": {
    mode: { pin: "2026-07-28" },
    async subscribe(client) {
      const subscription = await client.listen({ resourceSubscriptions: [uri] });
      return () => subscription.close();
    },
  },
};

async function connect(box, mode) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  box.defer(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: "instructd", args: ["mcp"], cwd: box.repo, env: box.env }),
  );
  return client;
}

for (const [era, { mode, subscribe }] of Object.entries(ERAS)) {
  test(`the tools answer, in the era of ${era}`, async (t) => {
    const box = new Sandbox(t);
    box.write("api/AGENTS.md", "Check input.");
    box.write(
      "../home/.agents/skills/review/SKILL.md",
      "---\nname: review\ndescription: Reviews.\n---\nRead twice.",
    );
    const client = await connect(box, mode);
    const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

    const names = (await client.listTools()).tools.map((tool) => tool.name);
    assert.deepEqual(names, ["instructions", "explain", "list_skills", "read_skill"]);
    assert.match(await call("instructions", { path: "api/a.ts" }), /Check input\./);
    assert.equal(JSON.parse(await call("explain", {})).files[0].path, `${box.repo}/api/AGENTS.md`);
    assert.equal(JSON.parse(await call("list_skills", {})).skills[0].name, "review");
    assert.equal(await call("read_skill", { name: "review" }), "Read twice.");
    assert.equal(
      (await client.callTool({ name: "instructions", arguments: { trusted: true } })).isError,
      true,
    );

    process.kill(box.info().pid, "SIGKILL");
    assert.match(await call("instructions", { path: "api" }), /Check input\./);
  });

  test(`${era} tells of each edit once, and outlasts the daemon`, async (t) => {
    const box = new Sandbox(t);
    box.write("AGENTS.md", "One.");
    const client = await connect(box, mode);
    const read = async () => (await client.readResource({ uri })).contents[0].text;
    const updates = [];
    client.setNotificationHandler("notifications/resources/updated", ({ params }) =>
      updates.push(params.uri),
    );
    assert.equal((await client.listResources()).resources[0].uri, uri);
    assert.match(await read(), /One\./);

    const unsubscribe = await subscribe(client);
    box.write("AGENTS.md", "Two.");
    await waitUntil("the edit is announced", () => updates.length > 0);
    assert.match(await read(), /Two\./);

    await box.killDaemonOfSubscriber();
    box.write("AGENTS.md", "Three.");
    await waitUntil("the next edit is announced", () => updates.length > 1);
    assert.match(await read(), /Three\./);

    await unsubscribe();
    await waitUntil("it has unsubscribed", () => box.info().subscriptions === 0);
    assert.deepEqual(updates, [uri, uri]);
  });
}
