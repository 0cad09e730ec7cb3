import { getIronSession } from "iron-session";
import { cookies } from "next/headers";
import Link from "next/link";
import { redirect } from "next/navigation";
import type { ReactElement, ReactNode } from "react";
import { signInOptions, type SignIn } from "../../lib/sign-in";
import { signOut } from "../actions";
import { CopilotPanel } from "./copilot-panel";

/** The panel is in the layout, so the chat stays as it is while the pages change. */
export default async function DeskLayout({
  children,
}: {
  children: ReactNode;
}): Promise<ReactElement> {
  const { user } = await getIronSession<SignIn>(await cookies(), signInOptions());
  if (!user) redirect("/sign-in");
  return (
    <div className="desk">
      <header>
        <Link href="/">Support desk</Link>
        <form action={signOut}>
          {user} <button>Sign out</button>
        </form>
      </header>
      <main>{children}</main>
      <CopilotPanel key={user} user={user} />
    </div>
  );
}
