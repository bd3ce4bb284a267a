import { Additions } from "./additions.js";
import { timeout, tools } from "./installed.js";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function instructd(pi) {
  /** @type {Additions | undefined} */
  let additions;

  pi.on("session_start", (_, { cwd, sessionManager, ui }) => {
    // Pi renames its process, so the hook could not find these by itself.
    const flags = process.argv.filter((word) => /^-[-\w]+$/.test(word));
    const session = { session_id: sessionManager.getSessionId(), cwd, flags };
    additions = new Additions(session, (warning) => ui.notify(warning, "warning"), timeout);
  });
  pi.on("before_agent_start", (event) => {
    additions?.report("UserPromptSubmit", { prompt: "prompt" in event ? event.prompt : undefined });
  });
  pi.on("tool_result", ({ toolName, input }) => {
    if (tools.includes(toolName))
      additions?.report("PostToolUse", { tool_name: toolName, tool_input: input });
  });
  pi.on("context", ({ messages }) =>
    additions?.addTo(
      messages,
      (message) => `${message.role} ${message.timestamp} ${"toolCallId" in message && message.toolCallId}`,
      (content, { timestamp }) => ({
        role: "custom",
        customType: "instructd",
        content,
        display: false,
        timestamp,
      }),
    ),
  );
}
