// Compiled, not run: what the generated types must accept and refuse.

import type { Answer, Client, Dialect } from "../dist/index.js";

export async function uses(client: Client, cwd: string, revision: string | undefined) {
  const answer: Answer = await client.call("resolve", { cwd, env: { CODEX_HOME: null } });
  const texts: (string | undefined)[] = answer.sources.map((source) => source.content);
  const paths: (string | null)[] = answer.sources.map((source) => source.path);
  const newer: Dialect = "a later one";
  const { files } = await client.call("diff", { root: cwd, baseline: "branch" });
  const patches: (string | null)[] = files.map((file) => file.patch);

  const again = await client.call("resolve", { cwd, if_revision: revision });
  // @ts-expect-error: it may be unchanged.
  again.sources;
  // @ts-expect-error: there is no such param.
  await client.call("explain", { cwd, dialect: "zed" });
  // @ts-expect-error: `root` is required.
  await client.call("checkpoint.create", {});
  return { texts, paths, newer, patches };
}
