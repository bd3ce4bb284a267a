// Written by `instructd hook install`, which overwrites it. `instructd hook uninstall` removes it.
import { execFile } from "node:child_process";

const [program, ...words] = $COMMAND;
const tools = $TOOLS;

// An exception would end opencode's run, and opencode would wait for ever.
const safely = (work) => async (input, output) => {
  try {
    await work(input, output);
  } catch {}
};

const run = (event) =>
  new Promise((resolve, reject) => {
    const limits = { timeout: $TIMEOUT, killSignal: "SIGKILL", maxBuffer: Infinity };
    const hook = execFile(program, words, limits, (error, printed) => (error ? reject(error) : resolve(printed)));
    hook.stdin.on("error", reject);
    hook.stdin.end(JSON.stringify(event));
  });

export const Instructd = async ({ client, directory }) => {
  const subagents = new Set();
  const ask = async (name, session, fields) => {
    const agent_id = subagents.has(session) ? session : undefined;
    const printed = await run({ hook_event_name: name, session_id: session, agent_id, cwd: directory, ...fields });
    const { text, warning } = JSON.parse(printed || "{}");
    if (warning) safely(() => client.tui.showToast({ body: { message: warning, variant: "warning" } }))();
    return text;
  };
  let compaction;

  return {
    event: safely(async ({ event: { type, properties } }) => {
      if (type === "session.compacted") compaction = safely(() => ask("PostCompact", properties.sessionID))();
      if (type !== "session.created") return;
      if (properties.info.parentID) subagents.add(properties.info.id);
      else await ask("SessionStart", properties.info.id);
    }),
    "experimental.chat.system.transform": safely(async ({ sessionID }, output) => {
      const text = sessionID && (await ask("Request", sessionID));
      if (text) output.system.push(text);
    }),
    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      await compaction;
      const prompt = parts.find((part) => part.type === "text" && !part.synthetic)?.text;
      const text = await ask("UserPromptSubmit", sessionID, { prompt });
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}i`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    }),
    "tool.execute.after": safely(async ({ tool, sessionID, args }, output) => {
      if (!tools.includes(tool)) return;
      await compaction;
      const text = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (text) output.output += `\n\n${text}`;
    }),
  };
};
