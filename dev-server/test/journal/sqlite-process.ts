import { SqliteStore } from "../../src/journal/sqlite/sqlite-store.js";

// Opens a file, makes the commit that it is given, reports the roots, and holds the file.
const [path, commit] = process.argv.slice(2);
try {
  const store = await SqliteStore.open(path);
  const parsed = commit && JSON.parse(commit);
  if (parsed) await store.transact(parsed.tree.rootId, async () => parsed);
  process.on("disconnect", () => void store.close());
  process.send({ roots: (await store.listRoots({ limit: 10 })).map(({ id }) => id) });
} catch (error) {
  process.send({ error: error.message });
}
