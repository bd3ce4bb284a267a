import { runHook } from "./hook.js";

/**
 * The hook's texts for one conversation. They are put into each request, always at the same places so that the
 * provider's cache holds, and are never stored in the transcript. So none is summarised, and none is left over
 * when a compaction keeps the latest messages.
 */
export class Additions {
  /** @type {{ after: string, text: string }[]} */
  #placed = [];
  /** @type {string[]} */
  #waiting = [];
  #work = Promise.resolve();
  #session;
  #warn;
  #patience;

  /**
   * @param {object} session The fields that all its events have.
   * @param {(warning: string) => void} warn
   * @param {number} patience Milliseconds that a request waits. A later text goes with the next one.
   */
  constructor(session, warn, patience) {
    this.#session = session;
    this.#warn = warn;
    this.#patience = patience;
    this.report("SessionStart");
  }

  /**
   * @param {string} name
   * @param {object} [fields]
   */
  report(name, fields) {
    const ask = async () => {
      const { text, warning } = await runHook({ hook_event_name: name, ...this.#session, ...fields });
      if (name === "PostCompact") this.#waiting = [];
      this.#waiting.push(text ?? "");
      if (warning) this.#warn(warning);
    };
    this.#work = this.#work.then(ask).catch(() => {});
  }

  /** @returns {Promise<void>} */
  settled() {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#patience);
      this.#work.then(() => resolve(clearTimeout(timer)));
    });
  }

  /**
   * @template Message
   * @param {readonly Message[]} messages
   * @param {(message: Message) => string} idOf
   * @param {(text: string, after: Message) => Message} messageOf
   * @returns {Promise<{ messages: Message[] } | undefined>} Nothing if the request stays as it is.
   */
  async addTo(messages, idOf, messageOf) {
    const ids = messages.map(idOf);
    const present = new Set(ids);
    // Whatever took the message away, be it a compaction or a step back, all that is due comes anew.
    if (this.#placed.some(({ after }) => !present.has(after))) {
      this.#placed = [];
      this.report("PostCompact");
    }
    await this.settled();
    const last = ids.at(-1);
    if (last && this.#waiting.length > 0) {
      // An event without a text has a place too, since it may have shown the model an instruction file.
      this.#placed.push({ after: last, text: this.#waiting.splice(0).filter(Boolean).join("\n\n") });
    }
    const texts = this.#placed.filter(({ text }) => text);
    if (texts.length === 0) return undefined;
    const all = [...messages];
    for (const { after, text } of texts.toReversed()) {
      const at = ids.lastIndexOf(after);
      const message = messages[at];
      if (message) all.splice(at + 1, 0, messageOf(text, message));
    }
    return { messages: all };
  }
}
