import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres } from "../cluster/support/index.js";
import {
  AWKWARD,
  closing,
  commitOf,
  tempDirectory,
  times,
  usePostgres,
  write,
} from "./fixtures.js";

describe("the memory store's files", () => contract(async () => "memory"));

describe("the SQLite store's files", () =>
  contract(async () => join(tempDirectory(), "sessions.db")));

describe.skipIf(!hasPostgres("the PostgreSQL store's files"))("PostgreSQL's files", () => {
  const postgres = usePostgres();
  contract(() => postgres().createDatabase());
});

const INFO = { name: AWKWARD, mimeType: "image/png", size: 3000 };
const BYTES = new Uint8Array(randomBytes(INFO.size));
const NOON = Date.UTC(2026, 0, 1, 12);

const hold = (store, sessionId, fileId = "f") =>
  store.transact(sessionId, async () => ({
    ...commitOf(sessionId),
    files: [{ sessionId, fileId }],
  }));

function contract(newLocation) {
  async function withFile() {
    const store = closing(await openStore(await newLocation()));
    await store.files.create("f", INFO, NOON);
    await store.files.append("f", 0, BYTES.subarray(0, 1000), NOON);
    await store.files.append("f", 1000, BYTES.subarray(1000), NOON + 1);
    return store;
  }
  const read = async (store, ...range) => [...(await store.files.read("f", ...range))];

  test("are read back from any byte", async () => {
    const store = await withFile();
    expect(await store.files.find("f")).toEqual({
      info: INFO,
      received: 3000,
      expiresAt: NOON + 1,
    });
    expect(await read(store, 0, 5000)).toEqual([...BYTES.subarray(0, 1000)]);
    expect(await read(store, 1500, 10)).toEqual([...BYTES.subarray(1500, 1510)]);
    expect(await read(store, 3000, 10)).toEqual([]);
  });

  test("take a piece once, and only at their end", async () => {
    const { files } = await withFile();
    await files.create("f", { ...INFO, name: "another" }, NOON);
    await files.append("f", 1000, BYTES, NOON);
    await files.append("f", 4000, BYTES, NOON);
    await times(4, () => files.append("f", 3000, BYTES, NOON));
    expect(await files.find("f")).toMatchObject({ info: INFO, received: 6000 });
  });

  test("expire or are discarded, bytes and all, unless a session holds them", async () => {
    const store = await withFile();
    const { files } = store;
    for (const id of ["held", "discarded"]) await files.create(id, INFO, NOON + 5);
    await hold(store, "r", "held");
    await Promise.all([files.discard("held"), files.discard("discarded")]);
    await files.removeExpired(NOON);
    expect([await files.find("f"), await files.find("discarded")].map(Boolean)).toEqual([
      true,
      false,
    ]);
    await files.removeExpired(NOON + 10);
    expect([await files.find("f"), await read(store, 0, 10)]).toEqual([undefined, []]);
    expect(await files.find("held")).toMatchObject({ expiresAt: null });
  });

  test("go with the last session that holds them", async () => {
    const store = await withFile();
    for (const id of ["a", "a", "b", "c"]) await hold(store, id);
    await write(store, "a", { deleted: true });
    const holders = ["a", "b", "d"].map((sessionId) =>
      store.files.isHeld({ sessionId, fileId: "f" }),
    );
    expect(await Promise.all(holders)).toEqual([false, true, false]);
    expect(await read(store, 0, 1)).toEqual([BYTES[0]]);
    await Promise.all(["b", "c"].map((id) => write(store, id, { deleted: true })));
    expect([await store.files.find("f"), await read(store, 0, 1)]).toEqual([undefined, []]);
  });

  test("fail the whole commit that would hold a missing one", async () => {
    const store = await withFile();
    await expect(hold(store, "r", "missing")).rejects.toThrow(/not stored|foreign key/);
    expect(await store.readHeader("r")).toBeUndefined();
  });
}
