"use server";

import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import { database } from "../lib/database";
import { findOrder } from "../lib/orders";
import { COOKIE, startSignIn } from "../lib/sign-in";
import { requireUser } from "../lib/signed-in";

/** Takes the user's word for who they are. Put your own sign-in here. */
export async function signIn(form: FormData): Promise<void> {
  const name = form.get("name");
  const user = typeof name === "string" ? name.trim().slice(0, 64) : "";
  // The example is served over plain HTTP. Behind HTTPS, add `secure: true`.
  if (user) (await cookies()).set(COOKIE, startSignIn(user), { httpOnly: true, sameSite: "lax" });
  redirect("/");
}

export async function hasOrder(orderId: string): Promise<boolean> {
  await requireUser();
  return findOrder(database(), orderId) !== undefined;
}
