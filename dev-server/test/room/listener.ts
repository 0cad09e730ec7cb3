import type { Agent } from "tantra-acp/server";
import { brief, type BriefingOptions, type Told } from "../../src/room/briefing.js";

export function listener(
  reply: string | ((prompt: string) => string),
  options: BriefingOptions & { name?: string; role?: string; description?: string } = {},
) {
  const prompts: string[] = [];
  const agent: Agent = {
    identity: options,
    closeSession: (own) => own.patch({ memory: { told: undefined } }),
    async run(turn) {
      const briefing = await brief(turn, options);
      const { text, told } = await briefing.compose(
        briefing.standalone ? undefined : (turn.session.memory.told as Told),
      );
      prompts.push(text);
      if (!briefing.standalone) await turn.patch({ memory: { told } });
      await turn.emit({
        type: "text_delta",
        text: typeof reply === "string" ? reply : reply(text),
      });
    },
  };
  return { agent, prompts };
}
