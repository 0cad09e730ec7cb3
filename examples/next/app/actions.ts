"use server";

import { getIronSession } from "iron-session";
import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import { signInOptions, type SignIn } from "../lib/sign-in";

/** Takes the user's word for who they are. Put your own sign-in here. */
export async function signIn(form: FormData): Promise<void> {
  const name = form.get("name");
  const session = await getIronSession<SignIn>(await cookies(), signInOptions());
  session.user = typeof name === "string" ? name.trim().slice(0, 64) : undefined;
  await session.save();
  redirect("/");
}

export async function signOut(): Promise<void> {
  (await getIronSession(await cookies(), signInOptions())).destroy();
  redirect("/sign-in");
}
