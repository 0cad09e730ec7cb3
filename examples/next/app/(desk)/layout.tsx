import Link from "next/link";
import type { ReactElement, ReactNode } from "react";
import { requireUser } from "../../lib/signed-in";
import { Connected, Copilot, InboxCount } from "./copilot-panel";

/** The panel is in the layout, so the chat stays as it is while the pages change. */
export default async function DeskLayout({
  children,
}: {
  children: ReactNode;
}): Promise<ReactElement> {
  const user = await requireUser();
  return (
    <Connected user={user}>
      <div className="desk">
        <header>
          <Link href="/">Support desk</Link>
          <Link href="/inbox">
            Inbox (<InboxCount />)
          </Link>
          <form method="post" action="/sign-out">
            {user} <button>Sign out</button>
          </form>
        </header>
        <main>{children}</main>
        <aside aria-label="Copilot">
          <Copilot />
        </aside>
      </div>
    </Connected>
  );
}
