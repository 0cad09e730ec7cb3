import type * as acp from "@agentclientprotocol/sdk";
import { embed, embeddableTypes, essenceOf, fileOf, isAccepted, storedFileId } from "#protocol";
import type { ContentBlock } from "#protocol";
import { attachmentsOf, FileRefusedError, type Turn } from "../../runtime/index.js";
import { unlessAborted } from "../../support/timing.js";
import { brief, steeringText, type Briefing } from "../shared/briefing.js";
import { nameSession } from "../shared/title.js";
import { AgentRefusalError } from "./connection/agent-connection.js";
import { SessionInvalidatedError } from "./connection/transport.js";
import type { Options } from "./options.js";
import { originOf, tellHost } from "./reports.js";
import { endingOf, type Ending, type Prompt } from "./session/exchange.js";
import { takesSystemPrompt } from "./session/opening.js";
import { OptionFollower } from "./session/option-follower.js";
import type { RoomSession } from "./session/room-session.js";
import type { PromptReport, ExternalSession } from "./session/session.js";
import { modeWarning } from "./session/wanted-options.js";

/** One turn of an external agent: which session it runs in, and what becomes of that session. */
export class ExternalTurn {
  readonly #turn: Turn;
  readonly #room: RoomSession;
  readonly #options: Options;
  readonly #signal: AbortSignal;
  /** Cancels the prompt and fails the turn, when the agent cannot be put in the mode that it should be in. */
  readonly #halt = new AbortController();

  /** `closed` aborts when the agent is closed. */
  constructor(turn: Turn, room: RoomSession, options: Options, closed: AbortSignal) {
    this.#signal = AbortSignal.any([turn.signal, closed, this.#halt.signal]);
    this.#turn = { ...turn, signal: this.#signal };
    this.#room = room;
    this.#options = options;
  }

  async run(): Promise<Ending> {
    const turn = this.#turn;
    try {
      await nameSession(turn);
      const briefing = await brief(turn, this.#options);
      const report = await (briefing.standalone ? this.#apart(briefing) : this.#inRoom(briefing));
      this.#halt.signal.throwIfAborted();
      if (!report) return "cancelled";
      const { instruction } = briefing;
      tellHost(turn, this.#options.onTurn, { ...originOf(turn), ...report, instruction });
      return endingOf(report.stopReason);
    } catch (error) {
      this.#halt.signal.throwIfAborted();
      if (this.#signal.aborted) return "cancelled";
      throw error;
    }
  }

  async #inRoom(briefing: Briefing): Promise<PromptReport | undefined> {
    const session = await this.#roomSession();
    try {
      return await this.#promptRoom(session, briefing);
    } catch (error) {
      const mayRecover =
        error instanceof SessionInvalidatedError && error.recoveryAuthorized && !session.active;
      if (!mayRecover) throw error;
    }
    await this.#room.discard(this.#turn);
    try {
      return await this.#promptRoom(await this.#roomSession(), briefing);
    } finally {
      // Not awaited, because the discard waits for a session that may still be opening.
      if (this.#signal.aborted) this.#logged(this.#room.discard(this.#turn));
    }
  }

  /** A cancel stops only the waiting. The session still opens, and the next turn uses it. */
  #roomSession(): Promise<ExternalSession> {
    return unlessAborted(this.#room.ready(this.#turn, this.#signal), this.#signal);
  }

  async #promptRoom(
    session: ExternalSession,
    briefing: Briefing,
  ): Promise<PromptReport | undefined> {
    const before = this.#room.told;
    let { text, told } = await briefing.compose(
      before,
      takesSystemPrompt(session.connection.hello),
    );
    // Noted only on receipt, since a prompt that never arrived belongs in the next catch-up.
    const onReceived = (): void => told && this.#logged(this.#room.noteTold(this.#turn, told));
    const composeSteer: Prompt["composeSteer"] = async (input) => {
      const steered = { ...this.#turn, input };
      const { lastSeq: seq } = await steered.flush();
      return {
        text: steeringText(steered, told),
        files: await attachmentBlocks(steered, session.connection.hello),
        onReceived() {
          told &&= { ...told, seq };
          onReceived();
        },
      };
    };
    const report = await this.#prompt(session, { text, onReceived, composeSteer }).catch(
      async (error: unknown) => {
        // A prompt that the agent answered with an error did arrive. The agent may have dropped the
        // standing instructions with it, so those are sent again.
        if (told && error instanceof AgentRefusalError && this.#room.told === before) {
          await this.#room.noteTold(this.#turn, {
            ...told,
            uninstructed: before ? before.uninstructed : true,
          });
        }
        throw error;
      },
    );
    // The agent ignored a cancel. Its session is dropped, so that its words cannot pass for the next reply.
    if (!report) await this.#room.discard(this.#turn);
    return report;
  }

  async #apart(briefing: Briefing): Promise<PromptReport | undefined> {
    this.#signal.throwIfAborted();
    const opening = this.#room.separate(this.#turn);
    const close = async (session: ExternalSession): Promise<void> => {
      if (!session.closable) {
        this.#turn.logger.warn(
          "The agent cannot close sessions, so a standalone turn's stays open",
        );
      }
      await session.close();
    };
    const session = await unlessAborted(opening, this.#signal).catch((error: unknown) => {
      opening.then(close, () => {});
      throw error;
    });
    try {
      const { text } = await briefing.compose(
        undefined,
        takesSystemPrompt(session.connection.hello),
      );
      return await this.#prompt(session, { text, onReceived() {} });
    } finally {
      await close(session);
    }
  }

  async #prompt(
    session: ExternalSession,
    composed: Pick<Prompt, "text" | "onReceived" | "composeSteer">,
  ): Promise<PromptReport | undefined> {
    for (const notice of session.notices.splice(0)) await this.#turn.emit(notice);
    const warning = !session.prompted && modeWarning(session.settings, this.#options);
    if (warning) {
      this.#turn.logger.warn(`${warning.title} ${warning.body}`);
      await this.#turn.emit(warning);
    }
    const files = await attachmentBlocks(this.#turn, session.connection.hello);
    const follower = new OptionFollower(this.#turn, this.#room, session, (error) =>
      this.#halt.abort(error),
    );
    try {
      await follower.start();
      return await session.prompt({
        turn: this.#turn,
        ...composed,
        files,
        signal: this.#signal,
        onOptionsMoved: (agreed) => follower.agentMoved(agreed),
      });
    } finally {
      await follower.stop();
    }
  }

  #logged(storing: Promise<void>): void {
    storing.catch((error: unknown) => {
      this.#turn.logger.warn("The state of an agent's session was not stored:", error);
    });
  }
}

/** The media types that an agent's capabilities amount to. */
export function acceptedBy(hello: acp.InitializeResponse | undefined): string[] {
  return embeddableTypes(capabilitiesOf(hello));
}

/** The files of a turn's input, as blocks that the agent has advertised. */
async function attachmentBlocks(
  turn: Turn,
  hello: acp.InitializeResponse | undefined,
): Promise<acp.ContentBlock[]> {
  const blocks: acp.ContentBlock[] = [];
  for (const block of attachmentsOf(turn.input)) blocks.push(await blockFor(turn, block, hello));
  return blocks;
}

async function blockFor(
  turn: Turn,
  block: ContentBlock,
  hello: acp.InitializeResponse | undefined,
): Promise<acp.ContentBlock> {
  // Every agent takes a link, and fetches it if it can.
  if (block.type === "resource_link" && storedFileId(block) === undefined)
    return block as acp.ContentBlock;
  const file = fileOf(block)!;
  const mimeType = essenceOf(file.mimeType);
  if (!isAccepted(acceptedBy(hello), mimeType))
    throw new FileRefusedError(
      `${file.name} is of type ${mimeType}, which the agent does not take.`,
    );
  const bytes = await turn.readFile(block);
  return embed(file, bytes, capabilitiesOf(hello), toBase64) as acp.ContentBlock;
}

function capabilitiesOf(hello: acp.InitializeResponse | undefined): acp.PromptCapabilities {
  return hello?.agentCapabilities?.promptCapabilities ?? {};
}

/** Much quicker on a large file than the way that browsers have. */
function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64");
}
