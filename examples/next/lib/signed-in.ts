import { cookies } from "next/headers";
import { redirect } from "next/navigation";
import { COOKIE, userOf } from "./sign-in";

/** For every page and action. A check in the layout is not enough: a click on a link skips it. */
export async function requireUser(): Promise<string> {
  return userOf((await cookies()).get(COOKIE)?.value ?? "") ?? redirect("/sign-in");
}
