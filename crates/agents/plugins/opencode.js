import { runHook } from "./hook.js";
import { tools } from "./installed.js";
import { dropRepeats } from "./repeats.js";

/**
 * An exception would end the agent's run.
 * @template {unknown[]} Arguments
 * @param {(...all: Arguments) => Promise<unknown>} work
 * @returns {(...all: Arguments) => Promise<void>}
 */
const safely =
  (work) =>
  async (...all) => {
    try {
      await work(...all);
    } catch {}
  };

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Instructd = async ({ client, directory }) => {
  /** @type {Set<string>} */
  const subagents = new Set();
  /**
   * @param {string} name
   * @param {string} session
   * @param {object} [fields]
   */
  const ask = async (name, session, fields) => {
    const agent_id = subagents.has(session) ? session : undefined;
    const event = { hook_event_name: name, session_id: session, agent_id, cwd: directory, ...fields };
    const { text, warning } = await runHook(event);
    if (warning) safely(() => client.tui.showToast({ body: { message: warning, variant: "warning" } }))();
    return text;
  };
  /** @type {Promise<unknown> | undefined} */
  let compaction;

  return {
    event: safely(async ({ event: { type, properties } }) => {
      if (type === "session.compacted") compaction = ask("PostCompact", properties.sessionID);
      if (type !== "session.created") return;
      if (properties.info.parentID) subagents.add(properties.info.id);
      else await ask("SessionStart", properties.info.id);
    }),
    "experimental.chat.system.transform": safely(async ({ sessionID }, output) => {
      const text = sessionID && (await ask("Request", sessionID));
      if (text) output.system.push(text);
    }),
    "experimental.chat.messages.transform": safely(async (_, { messages }) => dropRepeats(messages)),
    "chat.message": safely(async ({ sessionID }, { message, parts }) => {
      await compaction;
      const [prompt] = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : []));
      const text = await ask("UserPromptSubmit", sessionID, { prompt });
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}i`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    }),
    "tool.execute.after": safely(async ({ tool, sessionID, args }, output) => {
      if (!tools.includes(tool)) return;
      await compaction;
      const text = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
      if (!text) return;
      output.output += `\n\n${text}`;
      output.metadata = { ...output.metadata, instructd: text };
    }),
  };
};
