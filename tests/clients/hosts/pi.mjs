/** @param {{ default: Function }} plugin */
async function host(plugin) {
  const [handlers, messages] = [{}, []];
  let timestamp = 0;
  plugin.default({ on: (name, handler) => (handlers[name] = handler) });
  await handlers.session_start({}, { cwd: process.cwd(), sessionManager: { getSessionId: () => "s" } });
  const request = async (role, content) => {
    messages.push({ role, content, timestamp: ++timestamp });
    const changed = await handlers.context({ messages: structuredClone(messages) });
    const sent = (changed?.messages ?? messages).map((message) => JSON.stringify(message)).join();
    console.log(sent);
    return sent;
  };
  return {
    messages,
    async prompt(prompt) {
      await handlers.before_agent_start({ messageType: "user", prompt });
      return request("user", prompt);
    },
    async run(command) {
      await handlers.tool_result({ toolName: "bash", input: { command } });
      return request("toolResult", "");
    },
  };
}
