import { connectionOptions, type Driver } from "./database.js";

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
