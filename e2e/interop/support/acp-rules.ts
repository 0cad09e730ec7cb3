const FINAL = new Set(["completed", "failed", "cancelled"]);

/** What ACP v2 requires in prose, and its schema cannot check, of one root on a plain connection. */
export function brokenRules(frames): string[] {
  const broken: string[] = [];
  const sessions = new Map();
  const announce = (id) => sessions.has(id) || sessions.set(id, { calls: new Map(), notices: 0 });

  for (const { params } of frames.filter((frame) => frame.params?.sessionId)) {
    const { sessionId, update = {} } = params;
    const { sessionUpdate: kind = "", toolCallId, status } = update;
    const require = (holds, rule) => holds || broken.push(`${rule}: ${JSON.stringify(params)}`);

    if (sessions.size === 0) announce(sessionId);
    if (kind === "subagent_update") announce(update.sessionId);
    const named = [sessionId, update.senderSessionId, update.recipientSessionId].filter(Boolean);
    require(named.every((id) => sessions.has(id)), "a child is announced before it is named");
    require(!kind.startsWith("_") && !update._meta?.["tantra-acp"], "no extension is sent unasked");
    const session = sessions.get(sessionId);
    if (!session) continue;

    if (kind === "notice") session.notices++;
    if (kind === "replay_complete") require(session.notices === 0, "no notice is replayed");
    if (status && toolCallId) {
      require(!FINAL.has(session.calls.get(toolCallId)), "a final status is final");
      session.calls.set(toolCallId, status);
    }
    if (update.state === "idle")
      require([...session.calls.values()].every((s) => FINAL.has(s)), "no call outlasts its turn");

    const diffs = [update.content ?? []].flat().filter(({ type }) => type === "diff");
    for (const { path } of [...(update.locations ?? []), ...diffs.flatMap((d) => d.changes)])
      require(path.startsWith("/"), "a path is absolute");
    for (const { changes, patch } of diffs) {
      const headers = changes.map(({ path }) => `diff --git ${path} ${path}\n`);
      require(headers.every((line) => patch.text.includes(line)), "a patch has its changes' paths");
    }
  }
  return broken;
}
