import type { InboxWatch } from "../asks/inbox-watch.js";
import type { Exchange } from "../dispatcher.js";
import type { ListWatch } from "../list/list-watch.js";
import type { OpenSessions } from "../open-sessions.js";
import type { Peer } from "../peer.js";

export interface RequestContext {
  peer: Peer;
  sessions: OpenSessions;
  list: ListWatch;
  inbox: InboxWatch;
  exchange: Exchange;
}

export type Method = (context: RequestContext, params: unknown) => Promise<object>;
