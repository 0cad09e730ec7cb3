import { type Database, type Query, connectionOptions, type Driver } from "./database.js";

/** Node's words for a certificate that it cannot trace to an authority, or that names another host. */
const UNVERIFIED = /self.signed certificate|unable to (verify|get local issuer)|altnames/i;

/** A failure to connect, with what to do about it where that is known. */
export function withAdvice(problem: string): string {
  if (!UNVERIFIED.test(problem)) return problem;
  return (
    `${problem}. Unlike psql, pg verifies the certificate under sslmode=require. ` +
    "Add sslrootcert=FILE to the address, or uselibpqcompat=true to encrypt without verifying"
  );
}

/**
 * A pooler in transaction mode breaks LISTEN and prepared statements, and only once there is load.
 * It gives itself away by sharing a backend between two connections, or moving one to another.
 */
export async function refuseTransactionPooling(database: Database): Promise<void> {
  const backendOf = async (query: Query): Promise<number | undefined> =>
    (await query<{ pid: number }>("SELECT pg_backend_pid() AS pid"))[0]?.pid;
  const pooled = await database.session((first) =>
    database.session(async (second) => {
      const [own, other] = [await backendOf(first), await backendOf(second)];
      return own === other || own !== (await backendOf(first)) || own !== (await backendOf(first));
    }),
  );
  if (!pooled) return;
  throw new Error(
    "it is behind a pooler in transaction mode, which breaks LISTEN and prepared statements. " +
      "Connect directly, or through a pool in session mode (PgBouncer: pool_mode = session)",
  );
}

const MALFORMED =
  "The store's address must look like postgres://user:password@host:5432/database, " +
  "with any @ : / ? # or % in the password percent-encoded";

/** An address as it may be shown. One that cannot be read is refused without being repeated. */
export function describeAddress(driver: Driver, url: string): string {
  // An @ after the host means that a password was cut in two, and would be shown as other parts.
  if (!/^postgres(ql)?:\/\/[^/?#]*([/?][^@#]*)?$/i.test(url)) throw new Error(MALFORMED);
  const { user = "", host, port, database = "" } = resolve(driver, url);
  return `postgres://${user}@${host}:${port}/${database}`;
}

function resolve(driver: Driver, url: string): InstanceType<Driver["Client"]> {
  try {
    return new driver.Client(connectionOptions(url));
  } catch (error) {
    // The driver reads the certificates that an address names while it parses it.
    const { path, code } = error as NodeJS.ErrnoException;
    throw new Error(path === undefined ? MALFORMED : `Cannot read ${path}: ${code}`);
  }
}
