import { createElement } from "react";
import { renderToString } from "react-dom/server";
import * as hooks from "tantra-acp/react";
import { expect, test, vi } from "vitest";

test("every hook renders where there is no window, and nothing dials", () => {
  function Page() {
    return [
      hooks.useConnection().status,
      hooks.useSession("s").phase,
      hooks.useSessions().loading,
      hooks.useRoster("s").length,
      hooks.usePendingAsk("s"),
      hooks.useEntry("s", "agent:m"),
      hooks.useEntryInfo("s", "agent:m").turnEnded,
    ].join();
  }
  const url = vi.fn();
  const html = renderToString(createElement(hooks.AcpProvider, { url }, createElement(Page)));
  expect(html).toBe("closed,waiting,true,0,,,false");
  expect(url).not.toHaveBeenCalled();
});
