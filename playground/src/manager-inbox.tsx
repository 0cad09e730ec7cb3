import type { ReactElement } from "react";
import { AcpProvider, type AcpStore } from "tantra-acp/react";
import { Inbox } from "tantra-acp/ui";

/** The address at which a development server takes the socket for the user `manager`. */
export function asManager(address: string): string {
  const url = new URL(address);
  url.searchParams.set("as", "manager");
  return url.href;
}

export function ManagerInbox({ store }: { store: AcpStore }): ReactElement {
  return (
    <AcpProvider store={store}>
      <section className="pg-pane" aria-label="Manager">
        <div className="pg-pane-head">
          <h2>Signed in as manager</h2>
        </div>
        <Inbox className="pg-inbox" />
      </section>
    </AcpProvider>
  );
}
