import type { SessionHeader } from "../../runtime/index.js";

/** All the connections of a tree are given the same header objects, so each is serialised once. */
const facts = new WeakMap<SessionHeader, string>();

/** Whether a session changed in nothing but what its journal tells by itself, as with each chunk. */
export function onlyGrew(before: SessionHeader | undefined, after: SessionHeader): boolean {
  return (
    before !== undefined && before.stateSeq === after.stateSeq && factsOf(before) === factsOf(after)
  );
}

function factsOf(header: SessionHeader): string {
  let known = facts.get(header);
  if (known === undefined) {
    const { revision: _revision, lastSeq: _seq, updatedAt: _time, inbox: _inbox, ...rest } = header;
    facts.set(header, (known = JSON.stringify(rest)));
  }
  return known;
}
