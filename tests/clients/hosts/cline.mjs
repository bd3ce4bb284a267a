/**
 * @param {{ default: { setup: Function, hooks: Record<string, Function> } }} plugin
 * @param {string} [subagent]
 */
async function host({ default: { setup, hooks } }, subagent) {
  const messages = [];
  const agentId = subagent ?? "main";
  const snapshot = { agentId, conversationId: `of-${agentId}`, parentAgentId: subagent && "main", messages };
  const add = (role, text) => messages.push({ id: crypto.randomUUID(), role, content: [{ type: "text", text }] });
  const request = async () => {
    const changed = await hooks.beforeModel({ snapshot, request: { messages } });
    console.log(JSON.stringify(changed?.messages ?? messages));
  };
  setup({}, { cwd: process.cwd() });
  return {
    messages,
    async prompt(text) {
      add("user", `<user_input mode="act">${text}</user_input>`);
      await hooks.beforeRun({ snapshot });
      await request();
    },
    async run(command) {
      await hooks.afterTool({ snapshot, toolCall: { toolName: "run_commands" }, input: { commands: [command] } });
      add("tool", "");
      await request();
    },
  };
}
