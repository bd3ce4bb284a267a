import { Additions } from "./additions.js";
import { tools } from "./installed.js";

/** @typedef {import("@cline/shared").AgentRuntimeStateSnapshot} Snapshot */

// Cline counts a hook that takes 3 s as failed, and turns a plugin off after five of those.
const PATIENCE = 2500;

/** @type {Map<string, Additions>} */
const conversations = new Map();
/** @type {import("@cline/shared").PluginSetupContext} Each session has a copy of this module. */
let host = {};

/** @param {Snapshot} snapshot */
const additionsOf = ({ agentId, conversationId = agentId, parentAgentId }) => {
  const session = {
    session_id: conversationId,
    agent_id: parentAgentId ? agentId : undefined,
    cwd: host.cwd ?? host.workspaceInfo?.rootPath,
  };
  const additions =
    conversations.get(conversationId) ?? new Additions(session, (text) => host.logger?.log(text), PATIENCE);
  conversations.set(conversationId, additions);
  return additions;
};

/** @param {Snapshot} snapshot */
const promptOf = ({ messages }) =>
  messages
    .at(-1)
    ?.content.find((part) => part.type === "text")
    ?.text.replace(/^<user_input[^>]*>|<\/user_input>$/g, "");

/** @type {import("@cline/shared").AgentExtension} */
export default {
  name: "instructd",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    host = context;
  },
  hooks: {
    async beforeRun({ snapshot }) {
      const additions = additionsOf(snapshot);
      additions.report("UserPromptSubmit", { prompt: promptOf(snapshot) });
      await additions.settled();
      return undefined;
    },
    afterTool({ snapshot, toolCall: { toolName }, input }) {
      if (tools.includes(toolName)) {
        additionsOf(snapshot).report("PostToolUse", { tool_name: toolName, tool_input: input });
      }
      return undefined;
    },
    beforeModel: ({ snapshot, request }) =>
      additionsOf(snapshot).addTo(
        request.messages,
        ({ id }) => id,
        (text, { id, createdAt }) => ({
          id: `${id}-instructd`,
          role: "user",
          content: [{ type: "text", text }],
          createdAt,
        }),
      ),
  },
};
