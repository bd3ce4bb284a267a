/** @param {Record<string, Function>} plugin */
async function host(plugin) {
  const [start, ...others] = Object.values(plugin);
  if (others.length > 0) throw new Error("each export is taken for a plugin");
  const hooks = await start({ directory: process.cwd() });
  const messages = [];
  let created = 0;
  const call = async (tool, args, result) => {
    await hooks["tool.execute.after"]({ tool, sessionID: "s", args }, result);
    const state = { status: "completed", time: {}, ...result };
    messages.push({ info: { time: { created: ++created } }, parts: [{ type: "tool", tool, state }] });
    const request = { messages: structuredClone(messages) };
    await hooks["experimental.chat.messages.transform"]({}, request);
    const parts = request.messages.flatMap((message) => message.parts);
    console.log(JSON.stringify(parts.map((part) => part.state.output)));
  };
  return {
    run: (command) => call("bash", { command }, { output: "" }),
    read(folder) {
      const path = `${process.cwd()}/${folder}/AGENTS.md`;
      const output = `<system-reminder>\nInstructions from: ${path}\n${fs.readFileSync(path)}\n</system-reminder>`;
      return call("read", { filePath: `${folder}/x.sql` }, { output });
    },
    compact(kept) {
      messages.splice(0, messages.length - kept, { info: { summary: true, time: { created: ++created } }, parts: [] });
      return hooks.event({ event: { type: "session.compacted", properties: { sessionID: "s" } } });
    },
  };
}
