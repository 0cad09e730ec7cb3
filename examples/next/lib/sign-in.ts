import type { SessionOptions } from "iron-session";

export interface SignIn {
  user?: string;
}

const DEVELOPMENT_SECRET = "not secret, and so only for development";

/** The pages and the socket read the same sealed cookie. */
export function signInOptions(): SessionOptions {
  const { SESSION_SECRET, NODE_ENV } = process.env;
  if (!SESSION_SECRET && NODE_ENV === "production") {
    throw new Error("Set SESSION_SECRET to 32 or more random characters");
  }
  return {
    cookieName: "support-desk",
    password: SESSION_SECRET ?? DEVELOPMENT_SECRET,
    // The example is served over plain HTTP. Behind HTTPS, leave this out.
    cookieOptions: { secure: false },
  };
}
