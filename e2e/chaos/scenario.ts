import { once } from "node:events";
import { scenario, type Input, type ScriptTurn } from "tantra-acp/server";
import { sleep } from "../../dev-server/src/support/timing.js";
import { checkFiles } from "./files.js";

/** What a turn throws on purpose. */
export const PLANNED_FAILURE = "This turn was told to fail";

export const HEARD = "Steered by ";

const words = (count: number) => Array.from({ length: count }, (_, n) => `w${n} `);

const DURABLE_WORDS = 4;
/** All that a durable turn says, in however many messages. */
export const DURABLE_TEXT = words(DURABLE_WORDS).join("");

const durable = ({ text }: Input) => text.startsWith("durable");

const deploy = (t: ScriptTurn) =>
  t.tool({
    name: "deploy",
    input: { build: 0 },
    approval: { editable: true },
    progress: ["one", "two"],
    result: "ok",
  });

/** By the first word of the prompt. */
const SCRIPTS: Record<string, (t: ScriptTurn) => Promise<unknown>> = {
  async stream(t) {
    await t.think(words(2), { pace: 10 });
    await t.say(words(6), { pace: 20 });
  },
  async burst(t) {
    await t.tool({ name: "read", progress: words(3), result: "ok" });
    await t.part("card", { step: 1 }, "card");
    await t.say(words(4));
    await t.cite({ url: "https://example.test/read" });
    await t.part("card", { step: 2 }, "card");
    await t.suggest(["stream"]);
  },
  /** Its first call ends long after later entries, when a tab may have loaded only those. */
  async overlap(t) {
    const build = t.tool({ name: "build", run: () => sleep(1500) });
    const talk = async () => {
      for (const word of words(3)) await t.say([word]);
    };
    await Promise.all([build, talk()]);
  },
  async approve(t) {
    await t.say(words(2), { pace: 10 });
    await t.say((await deploy(t)).allowed ? "Deployed." : "Skipped.");
  },
  /** It repeats each prompt that steers it. One that comes after its last look races its end. */
  async listen(t) {
    for (const work of [() => t.say(words(2), { pace: 30 }), () => deploy(t)]) {
      await work();
      for (let steer; (steer = await t.takeSteer());) {
        await t.say([HEARD + steer.text]);
        await checkFiles({ ...t, ...steer });
      }
    }
    await t.sleep(30);
  },
  async survey(t) {
    const asks = [t.choose("Size?", ["small", "large"]), t.ask("Name?")];
    await t.say([(await Promise.allSettled(asks)).map(({ status }) => status).join()]);
  },
  async form(t) {
    const properties = { count: { type: "integer" } } as const;
    const values = await t.form("How many?", { type: "object", properties, required: ["count"] });
    await t.say([JSON.stringify(values ?? "none")]);
  },
  async spawn(t) {
    await t.spawn("helper", "approve");
    await t.say(words(2), { pace: 10 });
  },
  async team(t) {
    await t.spawn("helper", "stream");
    await t.spawn("lead", "spawn");
  },
  async fail(t) {
    await t.say(words(2), { pace: 10 });
    throw new Error(PLANNED_FAILURE);
  },
  /** This one outlives a crash, and so does its child. */
  async durable(t) {
    await t.say(words(DURABLE_WORDS), { pace: 40 });
    await t.tool({ name: "charge", run: () => sleep(150) });
    await t.takeSteer();
    await t.tool({ name: "refund", approval: true, result: "ok" });
    await t.takeSteer();
    if (t.session.parentId === null) await t.spawn("helper", "durable");
  },
  /** Without the extensions no page can run it, and only Stop or a crash ends it. */
  holdForPage: (t) => t.clientTool("navigate"),
  /** Only Stop or a crash ends it. */
  async hold(t) {
    await t.say(words(3), { pace: 10 });
    if (!t.signal.aborted) await once(t.signal, "abort");
  },
};

/** A crash has to fall within a durable turn to test it, so there are more of those. */
export const PROMPTS = [...Object.keys(SCRIPTS), "durable", "durable"];

async function play(t: ScriptTurn): Promise<unknown> {
  await checkFiles(t);
  return SCRIPTS[t.text.split(" ")[0]!]!(t);
}

const helper = scenario((t) => play(t).then(() => t.finish("done")), { durable, steerable: true });
const lead = scenario(play, { subagents: { helper } });

export default scenario(play, {
  durable,
  steerable: true,
  accepts: ["*/*"],
  subagents: { helper, lead },
  onChild: (t) => t.say(["Heard."]),
});
