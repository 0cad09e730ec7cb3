import { newCommandId, type AskMessage, type AskResult } from "#protocol";
import type { AgentRequest } from "../transcript/types.js";
import { same } from "../transcript/values.js";
import { messageFor, resultFor } from "./questions.js";

interface OpenAsk {
  readonly rootId: string;
  /** What the agent asked, by which the same request is known on the next socket. */
  readonly params: AskMessage["params"];
  readonly shown: AskMessage;
  /** The agent's open request. Undefined from the end of its socket until the agent asks again. */
  request: AgentRequest | undefined;
  /** Set while the app has been given this ask. Aborting takes the ask back. */
  offer: AbortController | undefined;
}

/**
 * Gives a plain agent's requests the ids and the lists that the profile's asks have. A request dies
 * with its socket, but its ask waits a moment, so a dialog stays as it is if the agent asks again.
 */
export class OpenAsks {
  readonly #asks = new Set<OpenAsk>();
  /** Hears that the list of a tree has changed. */
  onChange: (rootId: string) => void = () => {};

  listOf(rootId: string): AskMessage[] {
    return this.#of(rootId).map(({ shown }) => shown);
  }

  receive(rootId: string, request: AgentRequest): void {
    const isRepeated = (ask: OpenAsk): boolean => !ask.request && same(ask.params, request.params);
    const ask = this.#of(rootId).find(isRepeated) ?? this.#add(rootId, request);
    ask.request = request;
    request.signal.addEventListener("abort", () => ask.request === request && this.#remove(ask));
    this.onChange(rootId);
  }

  /** The asks of a tree that the app does not have yet, as requests for it to answer. */
  offer(rootId: string): AgentRequest[] {
    const due = this.#of(rootId).filter(({ request, offer }) => request && !offer);
    return due.map((ask) => {
      const offer = (ask.offer = new AbortController());
      const respond = (result: AskResult): void => {
        if (ask.offer === offer) this.#answer(ask, result);
      };
      return { ...ask.shown, sessionId: ask.params.sessionId, respond, signal: offer.signal };
    });
  }

  /** The app has closed the tree. Its requests stay open for when it comes back. */
  takeBack(rootId: string): void {
    this.#of(rootId).forEach(withdraw);
  }

  socketEnded(): void {
    for (const ask of this.#asks) {
      ask.request = undefined;
      withdraw(ask);
    }
  }

  dropUnrepeated(rootId: string): void {
    for (const ask of this.#of(rootId)) if (!ask.request) this.#remove(ask);
  }

  #of(rootId: string): OpenAsk[] {
    return [...this.#asks].filter((ask) => ask.rootId === rootId);
  }

  #add(rootId: string, request: AgentRequest): OpenAsk {
    const shown = identified(messageFor(request));
    const { params } = request;
    const ask: OpenAsk = { rootId, params, shown, request, offer: undefined };
    this.#asks.add(ask);
    return ask;
  }

  #answer(ask: OpenAsk, result: AskResult): void {
    // First, because an answer that is too large throws, and can then be given again.
    ask.request!.respond(resultFor(ask.shown, result));
    ask.offer = undefined;
    this.#asks.delete(ask);
    this.onChange(ask.rootId);
  }

  #remove(ask: OpenAsk): void {
    withdraw(ask);
    this.#asks.delete(ask);
    this.onChange(ask.rootId);
  }
}

function withdraw(ask: OpenAsk): void {
  const { offer } = ask;
  ask.offer = undefined;
  offer?.abort();
}

function identified<Message extends AskMessage>(message: Message): Message {
  const _meta = { ...message.params._meta, tantra: { askId: newCommandId() } };
  return { ...message, params: { ...message.params, _meta } };
}
