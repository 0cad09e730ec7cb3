import { createElement } from "react";
import { renderToString } from "react-dom/server";
import * as hooks from "tantra-acp/react";
import { expect, test, vi } from "vitest";

test("every hook renders where there is no window, and nothing dials", () => {
  let seen;
  const report = (values) => void (seen = values);
  function Page() {
    report({
      status: hooks.useConnection().status,
      loading: hooks.useSessions().loading,
      roster: hooks.useRoster("s"),
      ask: hooks.usePendingAsk("s"),
      entry: hooks.useEntry("s", "agent:m"),
      info: hooks.useEntryInfo("s", "agent:m"),
    });
    return hooks.useSession("s").phase;
  }
  const url = vi.fn();
  const html = renderToString(createElement(hooks.AcpProvider, { url }, createElement(Page)));
  expect(html).toBe("waiting");
  const unknown = { at: null, callId: null, outcome: null, stopReason: null, versions: null };
  const untrue = { canEdit: false, canRegenerate: false, turnEnded: false, sentByOther: false };
  const info = { ...unknown, ...untrue, asks: [], sentBy: null };
  expect(seen).toEqual({ status: "closed", loading: true, roster: [], info });
  expect(url).not.toHaveBeenCalled();
});
