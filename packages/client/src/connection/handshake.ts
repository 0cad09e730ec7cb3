import { EXTENSION_VERSION, PACKAGE_VERSION, PROFILE_VERSION } from "#protocol";
import { PROTOCOL_VERSION, type FileLimits } from "#protocol";
import { TantraAcpError } from "../errors.js";
import { Dialect, ExtendedDialect, MismatchedDialect } from "./dialect.js";
import type { Params } from "./peer.js";

export interface InitializeResult {
  protocolVersion?: number;
  authMethods?: unknown;
  capabilities?: {
    session?: { delete?: object | null; title?: object | null; prompt?: object | null } | null;
    _meta?: Record<string, { version?: number; files?: FileLimits; user?: string } | undefined>;
  };
}

const UNSUPPORTED_VERSION = -32022;
const NO_PROFILE = "The server does not speak ACP v2 with the tantra profile";
const USE_THE_CLI = "Put the CLI in front of it: npx tantra-acp -- <the agent's command>";

export function initializeParams(clientId: string): Params {
  return {
    protocolVersion: PROTOCOL_VERSION,
    info: { name: "tantra-acp", version: PACKAGE_VERSION },
    capabilities: {
      elicitation: { form: {} },
      _meta: {
        tantra: { version: PROFILE_VERSION },
        "tantra-acp": { version: EXTENSION_VERSION, clientId },
      },
    },
  };
}

/** Reads the server's answer to `initialize`. Nothing stands for plain ACP v2, if that is accepted. */
export function negotiate(hello: InitializeResult, acceptPlain = false): Dialect | undefined {
  const meta = hello.capabilities?._meta;
  if (hello.protocolVersion === 1) throw unsupported(`The server speaks ACP v1. ${USE_THE_CLI}`);
  if (hello.protocolVersion !== PROTOCOL_VERSION) throw unsupported(NO_PROFILE);
  if (meta?.tantra?.version !== PROFILE_VERSION) {
    if (acceptPlain) return undefined;
    throw unsupported(NO_PROFILE);
  }
  const extension = meta["tantra-acp"];
  if (!extension) return new Dialect();
  return extension.version === EXTENSION_VERSION
    ? new ExtendedDialect(extension.files)
    : new MismatchedDialect();
}

/** The opaque key of the connection's user. Empty if the server names none. */
export function userKeyIn(hello: InitializeResult): string {
  return hello.capabilities?._meta?.["tantra-acp"]?.user ?? "";
}

/** A server that refuses our version would refuse it at every dial. */
export function rethrowRefusal(error: TantraAcpError): never {
  if (error.rpcCode !== UNSUPPORTED_VERSION) throw error;
  throw unsupported(`The server does not speak ACP v2. Is it a v1 agent? ${USE_THE_CLI}`);
}

function unsupported(message: string): TantraAcpError {
  return new TantraAcpError("profile_unsupported", message);
}
