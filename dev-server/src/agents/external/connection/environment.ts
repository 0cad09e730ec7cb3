import type { ExternalAgentOptions } from "../options.js";

const POSIX = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
const WINDOWS = [
  "APPDATA",
  "COMSPEC",
  "HOMEDRIVE",
  "HOMEPATH",
  "LOCALAPPDATA",
  "PATH",
  "PATHEXT",
  "PROCESSOR_ARCHITECTURE",
  "PROGRAMFILES",
  "SYSTEMDRIVE",
  "SYSTEMROOT",
  "TEMP",
  "USERNAME",
  "USERPROFILE",
];

/** What a program needs to run, and what was named. The server's own secrets stay here. */
export function environmentOf({ env, inheritEnv = [] }: ExternalAgentOptions): NodeJS.ProcessEnv {
  const names = [...(process.platform === "win32" ? WINDOWS : POSIX), ...inheritEnv];
  const inherited = names.filter((name) => process.env[name] !== undefined);
  return { ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])), ...env };
}
