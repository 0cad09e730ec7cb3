import { expect } from "vitest";
import { openChat, silent, startServer } from "../testing/support.js";
import { puppet, script } from "./support.js";

/** A puppet behind the real server, as a page's store sees it. */
export async function chatWith(options = {}, server = {}) {
  const fake = puppet({}, options);
  const acp = await startServer({ scenario: fake.agent, logger: silent, ...server });
  const chat = await openChat(acp);
  const ofKind = (...kinds) => chat.now().entries.filter(({ kind }) => kinds.includes(kind));
  let sent = 0;
  const begin = (...steps) => {
    sent++;
    void chat.send(script(...steps));
  };
  const ended = () =>
    expect.poll(() => ofKind("user").length === sent && !chat.now().running).toBe(true);
  return {
    ...fake,
    acp,
    chat,
    ofKind,
    begin,
    ended,
    play: async (...steps) => {
      begin(...steps);
      await expect.poll(() => fake.turns.length).toBe(sent);
      await ended();
    },
  };
}
