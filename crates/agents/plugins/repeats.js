/** @typedef {import("@opencode-ai/sdk").Part} Part */
/** @typedef {{ info: import("@opencode-ai/sdk").Message, parts: Part[] }} Message */

/** A folder's file, as a read of opencode adds it. */
const LOADED = /(?<=^Instructions from: (.+)\n)[\s\S]*?(?=\n\nInstructions from: |\n<\/system-reminder>)/gm;

/**
 * What the hook has added to a tool's result, if the model still sees that.
 * @param {Part} part
 */
const addedTo = (part) => {
  if (part.type !== "tool" || part.state.status !== "completed" || part.state.time.compacted) return "";
  const text = part.state.metadata?.instructd;
  return typeof text === "string" && part.state.output.includes(text) ? text : "";
};

/**
 * @param {string} output The result of a read.
 * @param {string} sent
 */
const withoutLoaded = (output, sent) =>
  output.replace(LOADED, (text, path) =>
    sent.includes(`## ${path}`) && sent.includes(text.trim()) ? "They were given above." : text,
  );

/**
 * Takes two kinds of repeats out of one request of opencode. A compaction keeps the latest results, whose texts
 * the hook then sends again. And a read loads a folder's file even if the hook has sent it for another touch.
 * @param {Message[]} messages
 */
export const dropRepeats = (messages) => {
  const compacted = messages.findLast(({ info }) => info.summary === true)?.info.time.created ?? 0;
  const isKept = (/** @type {Message} */ { info }) => info.time.created < compacted;
  const isSentAgain = messages.some((message) => !isKept(message) && message.parts.some(addedTo));
  let sent = "";
  for (const message of messages) {
    message.parts = message.parts.map((part) => {
      if (part.type !== "tool" || part.state.status !== "completed") return part;
      const ours = addedTo(part);
      let { output } = part.state;
      if (part.tool === "read") output = withoutLoaded(output, sent);
      if (isSentAgain && isKept(message)) output = output.replace(ours, "");
      else sent += ours;
      return { ...part, state: { ...part.state, output } };
    });
  }
};
