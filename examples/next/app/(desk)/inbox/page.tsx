import type { ReactElement } from "react";
import { Inbox } from "tantra-acp/ui";
import { isManager } from "../../../lib/approvals";
import { database } from "../../../lib/database";
import { requireUser } from "../../../lib/signed-in";

export default async function InboxPage(): Promise<ReactElement> {
  const user = await requireUser();
  const latest = database().prepare("SELECT * FROM audit ORDER BY at DESC LIMIT 50");
  const audit = isManager(user) ? (latest.all() as Record<string, string>[]) : [];
  return (
    <>
      <h1>Inbox</h1>
      <Inbox />
      {audit.length > 0 && <h2>Audit</h2>}
      <ul>
        {audit.map(({ id, at, line }) => (
          <li key={id}>{`${at}: ${line}`}</li>
        ))}
      </ul>
    </>
  );
}
