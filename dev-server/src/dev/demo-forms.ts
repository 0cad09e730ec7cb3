import type { FormSchema } from "#protocol";
import type { ScriptTurn } from "../agents/scripted/script.js";

const SERVER: FormSchema = {
  type: "object",
  properties: {
    admin: { type: "string", title: "Admin's email", format: "email" },
    port: { type: "integer", title: "Port", minimum: 1, maximum: 65_535, default: 443 },
    region: {
      type: "string",
      title: "Region",
      oneOf: [
        { const: "eu", title: "Europe" },
        { const: "us", title: "United States" },
      ],
    },
    extras: { type: "array", title: "Extras", items: { enum: ["Backups", "Metrics", "Logs"] } },
    tls: { type: "boolean", title: "Use TLS", default: true },
  },
  required: ["admin", "region"],
};

export async function askForServer(t: ScriptTurn): Promise<void> {
  const values = await t.form("How should the server be set up?", SERVER);
  if (!values) return t.say("Nothing was set up.");
  await t.say(`The server is set up on port ${String(values.port)}.`);
}

export async function askToSignIn(t: ScriptTurn): Promise<void> {
  const opened = await t.visit("Sign in to connect your account.", "https://example.com/sign-in");
  await t.say(
    opened ? "Thank you. A real agent would now wait for the sign-in." : "Not connected.",
  );
}
