import { useState, useSyncExternalStore, type ReactElement } from "react";
import { AcpProvider, createAcpStore, useSession, type AcpStore } from "tantra-acp/react";
import { AgentChat } from "tantra-acp/ui";
import {
  historyMode,
  checkedAddress,
  navigate,
  ownServer,
  parseServer,
  useParam,
  withToken,
} from "./address.js";
import { DemoCards, DemoComposer, IsDemo } from "./demos.js";
import { FaultMenu } from "./fault-menu.js";
import { Inspector } from "./inspector.js";
import { asManager, ManagerInbox } from "./manager-inbox.js";
import { socketTo, usePageServer } from "./page-server.js";
import { RecordingHint, RecordingLoader } from "./recording.js";
import { OrderCard } from "./order-card.js";
import { ExportLink, Toggle, Toolbar } from "./toolbar.js";
import { Wire } from "./wire.js";

const DEMO_SERVER = "tantra-acp demo";
const RECORDING_SERVER = "tantra-acp recording";
/** The second client comes back after a reload, because it may hold a prompt that is still to run. */
const SPLIT_KEY = "tantra-acp:playground:second-client";
const MANAGER_KEY = "tantra-acp:playground:manager";
const MANAGER = "M";
const MAIN_PARTS = { Composer: DemoComposer };
const SECOND_PARTS = { SessionList: null };

const JSON_PARTS = { order: OrderCard };

const wire = new Wire();
/** A store may still hold a prompt, so a return to its server must find the same one. */
const stores = new Map<string, AcpStore>();

const openSession = (session: string | null): void => navigate({ session, subagent: null });
const openSubagent = (subagent: string | null): void => navigate({ subagent });

export function App(): ReactElement {
  const named = parseServer(useParam("server") ?? "");
  const inPage = usePageServer();
  const server = named ?? inPage?.url ?? ownServer();
  const sessionId = useParam("session");
  const subagentId = useParam("subagent");
  const [offline, setOffline] = useState(false);
  const [split, setSplit] = useState(() => sessionStorage.getItem(SPLIT_KEY) !== null);
  const [inspecting, setInspecting] = useState(false);
  const [managing, setManaging] = useState(() => sessionStorage.getItem(MANAGER_KEY) !== null);
  const serverName = useSyncExternalStore(wire.subscribe, () => wire.serverName(withToken(server)));
  // A real agent would act on a prompt such as "deploy".
  const isDemo = serverName === DEMO_SERVER;
  const control = server === inPage?.url ? inPage.acp : undefined;
  const first = storeOf(server, "A");
  const second = split ? storeOf(server, "B") : undefined;
  const manager = managing ? storeOf(server, MANAGER) : undefined;

  function changeOffline(next: boolean): void {
    setOffline(next);
    wire.setOffline(next);
    if (!next) for (const store of [first, second, manager]) store?.retry();
  }

  function changeSplit(next: boolean): void {
    setSplit(next);
    keepClient("B", SPLIT_KEY, next);
  }

  function changeManaging(next: boolean): void {
    setManaging(next);
    keepClient(MANAGER, MANAGER_KEY, next);
  }

  return (
    <AcpProvider store={first}>
      <div className="acp pg">
        <Toolbar server={server}>
          <button title="Close the socket, as a network would" onClick={() => wire.drop()}>
            Drop socket
          </button>
          <Toggle on={offline} onChange={changeOffline} hint="Drop the socket and keep it down">
            Offline
          </Toggle>
          <FaultMenu wire={wire} control={control} sessionId={sessionId} />
          <Toggle on={split} onChange={changeSplit} hint="Open this session as another tab would">
            Second client
          </Toggle>
          <Toggle on={managing} onChange={changeManaging} hint="Answer as another user would">
            Manager's inbox
          </Toggle>
          <Toggle on={inspecting} onChange={setInspecting} hint="Show the frames and their cursors">
            Wire
          </Toggle>
          <RecordingLoader />
          {sessionId && !control && <ExportLink server={server} sessionId={sessionId} />}
        </Toolbar>
        <main className="pg-panes">
          <section className="pg-pane" aria-label="Client A">
            {split && <PaneHead name="Client A" sessionId={sessionId} />}
            <IsDemo value={isDemo}>
              <AgentChat
                sessionId={sessionId}
                onSessionChange={openSession}
                subagentId={subagentId}
                onSubagentChange={openSubagent}
                components={MAIN_PARTS}
                parts={JSON_PARTS}
                empty={
                  isDemo ? (
                    <DemoCards sessionId={sessionId} />
                  ) : serverName === RECORDING_SERVER ? (
                    <RecordingHint />
                  ) : undefined
                }
              />
            </IsDemo>
          </section>
          {second && (
            <AcpProvider store={second}>
              <section className="pg-pane" aria-label="Client B">
                <PaneHead name="Client B" sessionId={sessionId} />
                <AgentChat
                  sessionId={sessionId}
                  onSessionChange={openSession}
                  components={SECOND_PARTS}
                  parts={JSON_PARTS}
                />
              </section>
            </AcpProvider>
          )}
          {manager && <ManagerInbox store={manager} />}
          {inspecting && <Inspector wire={wire} />}
        </main>
      </div>
    </AcpProvider>
  );
}

function storeOf(server: string, client: string): AcpStore {
  const key = `${client} ${server}`;
  const store =
    stores.get(key) ??
    createAcpStore({
      url: () => checkedAddress(server).then((url) => (client === MANAGER ? asManager(url) : url)),
      history: historyMode(),
      storageKey: key.split("?")[0],
      webSocketFactory: (url) => wire.dial(client, url, socketTo),
    });
  stores.set(key, store);
  return store;
}

/** Notes under `flag` whether a client is open. As with a tab, what it has not sent closes with it. */
function keepClient(client: string, flag: string, open: boolean): void {
  if (open) return sessionStorage.setItem(flag, "on");
  sessionStorage.removeItem(flag);
  for (const [key, store] of stores) {
    if (!key.startsWith(`${client} `)) continue;
    store.close();
    stores.delete(key);
  }
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(`tantra-acp:${client} `)) sessionStorage.removeItem(key);
  }
}

function PaneHead({ name, sessionId }: { name: string; sessionId: string | null }): ReactElement {
  const writer = useSession(sessionId ?? undefined, (session) => session.writer);
  return (
    <div className="pg-pane-head">
      <h2>{name}</h2>
      {sessionId && (
        <span className="pg-role" data-writer={writer}>
          {writer ? "Writer" : "Reader"}
        </span>
      )}
    </div>
  );
}
