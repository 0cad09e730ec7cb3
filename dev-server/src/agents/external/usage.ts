import type { PromptResponse, UsageUpdate } from "@agentclientprotocol/sdk";
import { v4 } from "uuid";
import { z } from "zod";

const ENVELOPE_KEY = "roomkit.live/usage";

/** The agent's own figures. What it did not report is absent, and nothing is added up. */
export interface TurnUsage {
  totalTokens?: number;
  inputTokens?: number;
  outputTokens?: number;
  thoughtTokens?: number;
  cachedReadTokens?: number;
  cachedWriteTokens?: number;
  contextUsed?: number;
  contextSize?: number;
  /** Of the whole session so far. */
  cost?: number;
  currency?: string;
}

/** One `usage_update`. It speaks of the session, never of one prompt. */
export interface UsageReport {
  reportId?: string;
  /** A `local` id was made on receipt, and does not survive a reconnect. */
  identitySource: "local" | "transport";
  observedAtMs?: number;
  source: "session/update";
  scope: "session";
  modelAtObservation?: string;
  sourceResultId?: string;
  update: UsageUpdate;
}

/** Where the figures came from. */
export interface UsageMetadata {
  protocol: "acp";
  transport: string;
  /** The agent's own. */
  sessionId: string;
  adapterInfo?: unknown;
  /** The turn that was observed, which need not be what the cost was spent on. */
  eventId?: string;
  prompt?: {
    source: "session/prompt";
    scope: "unspecified";
    stopReason: string;
    modelAtStart?: string;
    model?: string;
  };
  usageReport?: UsageReport;

  /** These come only from a transport's envelope. */
  identitySource?: "transport";
  sessionEpoch?: string | number;
  usageProtocol?: string | number;
  nodeId?: string;
  agentId?: string;
  resultId?: string;
  turnId?: string;
  generation?: string | number;
  replayed?: boolean;
}

/** A field that is null or malformed costs only itself. */
const lenient = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  schema.optional().catch(undefined);
const Text = lenient(z.string());
const Count = lenient(z.number());
const Label = lenient(z.union([z.string(), z.number()]));

const Tokens = z.object({
  totalTokens: Count,
  inputTokens: Count,
  outputTokens: Count,
  thoughtTokens: Count,
  cachedReadTokens: Count,
  cachedWriteTokens: Count,
});

const Envelope = z.object({
  session_id: Text,
  session_epoch: Label,
  usage_protocol: Label,
  node_id: Text,
  agent_id: Text,
  adapter_info: lenient(z.unknown()),
  result_id: Text,
  turn_id: Text,
  generation: Label,
  replayed: lenient(z.boolean()),
  model: Text,
  usage_report: lenient(
    z.object({
      report_id: Text,
      observed_at_ms: Count,
      source_result_id: Text,
      update: z.custom<UsageUpdate>((value) => typeof value === "object" && value !== null),
    }),
  ),
});
type Envelope = z.infer<typeof Envelope>;

/** Reads one session's usage. An agent cannot vouch for itself: only a transport can. */
export class UsageMeter {
  readonly #base: UsageMetadata;
  readonly #trusted: boolean;

  constructor(
    base: Pick<UsageMetadata, "transport" | "sessionId" | "adapterInfo">,
    trusted: boolean,
  ) {
    this.#base = present({ protocol: "acp", ...base });
    this.#trusted = trusted;
  }

  observe(update: UsageUpdate, model: string | undefined): UsageMetadata {
    const envelope = this.#envelopeIn(update);
    const receipt = present<UsageReport>({
      reportId: v4(),
      identitySource: "local",
      observedAtMs: Date.now(),
      source: "session/update",
      scope: "session",
      modelAtObservation: model,
      update,
    });
    return { ...this.#base, usageReport: receipt, ...(envelope && identitiesIn(envelope)) };
  }

  /** `latest` is the last observation that was made during the prompt. */
  seal(
    response: PromptResponse & { usage?: unknown },
    latest: UsageMetadata | undefined,
    { eventId, modelAtStart }: { eventId: string; modelAtStart: string | undefined },
  ): { usage: TurnUsage; usageMetadata: UsageMetadata } {
    const envelope = this.#envelopeIn(response);
    // A result's envelope is the whole truth, for it may be that of a recovered, earlier run.
    const facts = envelope ? { ...identitiesIn(envelope), ...resultIn(envelope) } : latest;
    const prompt = present({
      source: "session/prompt",
      scope: "unspecified",
      stopReason: response.stopReason,
      ...(envelope ? { model: envelope.model } : { modelAtStart }),
    } as const);
    const { used, size, cost } = facts?.usageReport?.update ?? {};
    const usage = present({
      ...Tokens.safeParse(response.usage).data,
      contextUsed: used,
      contextSize: size,
      cost: cost?.amount,
      currency: cost?.currency,
    });
    return { usage, usageMetadata: { ...this.#base, ...facts, eventId, prompt } };
  }

  #envelopeIn({ _meta }: Pick<UsageUpdate, "_meta">): Envelope | undefined {
    return this.#trusted ? Envelope.safeParse(_meta?.[ENVELOPE_KEY]).data : undefined;
  }
}

function identitiesIn({ usage_report: report, ...envelope }: Envelope): Partial<UsageMetadata> {
  return present({
    identitySource: "transport",
    sessionId: envelope.session_id,
    sessionEpoch: envelope.session_epoch,
    usageProtocol: envelope.usage_protocol,
    nodeId: envelope.node_id,
    agentId: envelope.agent_id,
    adapterInfo: envelope.adapter_info,
    usageReport:
      report &&
      present({
        reportId: report.report_id,
        identitySource: "transport",
        observedAtMs: report.observed_at_ms,
        source: "session/update",
        scope: "session",
        sourceResultId: report.source_result_id,
        update: report.update,
      }),
  });
}

/** Only a prompt's own response can say which result it is. */
function resultIn({ result_id, turn_id, generation, replayed }: Envelope): Partial<UsageMetadata> {
  return present({ resultId: result_id, turnId: turn_id, generation, replayed });
}

function present<const T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as T;
}
