import type { Database } from "libsql";
import { toKey } from "../keys.js";
import { OutlineBuilder } from "../outline.js";

/** "tACP", in the header field that SQLite keeps for a file's owner. */
export const APPLICATION_ID = 0x74_41_43_50;

// Records are JSON, which escapes the characters that a database would mangle.
// An event's entry is [seq, version, event], and its id is its session's position × 2³² + seq.
// Under a key of two columns, a seek would load each large event that it passed.
const FORMAT_1 = `
  CREATE TABLE trees (root_id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE sessions (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    root_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    labels TEXT NOT NULL,
    revision INTEGER NOT NULL,
    busy INTEGER NOT NULL,
    header TEXT NOT NULL
  );
  CREATE INDEX sessions_by_tree ON sessions (root_id, revision);
  CREATE INDEX busy_sessions ON sessions (busy) WHERE busy = 1;
  CREATE TABLE events (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
  CREATE TABLE commands (
    root_id TEXT NOT NULL,
    command_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (root_id, command_id)
  ) WITHOUT ROWID;
  PRAGMA application_id = ${APPLICATION_ID};
`;

// From here on, an event's entry ends with the time of its commit. A chunk has no topic.
const FORMAT_2 = `
  ALTER TABLE events ADD COLUMN topic TEXT;
  ALTER TABLE events ADD COLUMN follow_up INTEGER;
  CREATE INDEX outline ON events (id, follow_up) WHERE topic IS NOT NULL;
  CREATE INDEX outline_by_topic ON events (topic, id, follow_up) WHERE topic IS NOT NULL;
  CREATE TABLE files (
    id TEXT PRIMARY KEY,
    info TEXT NOT NULL,
    received INTEGER NOT NULL,
    expires_at INTEGER
  ) WITHOUT ROWID;
  CREATE INDEX expiring_files ON files (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE file_pieces (
    file_id TEXT NOT NULL,
    start INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (file_id, start)
  );
  CREATE TRIGGER removed_file AFTER DELETE ON files BEGIN
    DELETE FROM file_pieces WHERE file_id = old.id;
  END;
  CREATE TABLE file_holders (
    session_id TEXT NOT NULL,
    file_id TEXT NOT NULL,
    PRIMARY KEY (session_id, file_id)
  ) WITHOUT ROWID;
  CREATE INDEX holders_by_file ON file_holders (file_id);
  CREATE TABLE listings (
    position INTEGER PRIMARY KEY,
    status TEXT NOT NULL,
    active_at TEXT NOT NULL,
    search_key TEXT NOT NULL
  );
  CREATE INDEX listings_by_activity ON listings (active_at);
  CREATE INDEX listings_by_status ON listings (status, active_at);
`;

/** `root_labels` has only the start of a label: a long key would slow every seek that passed it. */
export const INDEXED_LABEL = "substr(value, 1, 300)";

const LABEL_ROOTS = `INSERT INTO root_labels
  SELECT DISTINCT position, ${INDEXED_LABEL}, coalesce(active_at, '')
  FROM sessions LEFT JOIN listings USING (position), json_each(iif(json_valid(labels), labels, '[]'))
  WHERE sessions.id = root_id`;

// `erasure_due` has a row while deleted words may be left in the file. What a browser sent used to
// be mixed into `metadata`, and nothing says which keys those were, so `clientMetadata` gets them all.
const FORMAT_3 = `
  CREATE TABLE erasure_due (id INTEGER PRIMARY KEY);
  CREATE TABLE asks (
    ask_id TEXT PRIMARY KEY,
    root_id TEXT NOT NULL,
    session_id TEXT NOT NULL,
    seq INTEGER NOT NULL,
    raised_at TEXT NOT NULL,
    expires_at TEXT,
    record TEXT NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX asks_by_tree ON asks (root_id);
  CREATE INDEX asks_by_age ON asks (raised_at, session_id, seq);
  CREATE INDEX expiring_asks ON asks (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE asking_roots (
    label TEXT NOT NULL,
    root_id TEXT NOT NULL,
    PRIMARY KEY (label, root_id)
  ) WITHOUT ROWID;
  CREATE INDEX labels_by_root ON asking_roots (root_id);
  CREATE TABLE waiting_events (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    root_id TEXT NOT NULL,
    at TEXT NOT NULL,
    record TEXT NOT NULL
  );
  CREATE INDEX waiting_by_tree ON waiting_events (root_id);
  CREATE TABLE root_labels (
    position INTEGER NOT NULL,
    label TEXT NOT NULL,
    active_at TEXT NOT NULL,
    PRIMARY KEY (position, label)
  ) WITHOUT ROWID;
  ${LABEL_ROOTS};
  CREATE INDEX roots_by_label ON root_labels (label, active_at);
  CREATE TRIGGER added_root AFTER INSERT ON sessions WHEN new.id = new.root_id BEGIN
    ${LABEL_ROOTS} AND position = new.position;
  END;
  CREATE TRIGGER relabelled_root AFTER UPDATE OF labels ON sessions WHEN new.labels <> old.labels BEGIN
    DELETE FROM root_labels WHERE position = new.position;
    ${LABEL_ROOTS} AND position = new.position;
  END;
  CREATE TRIGGER moved_root AFTER INSERT ON listings BEGIN
    UPDATE root_labels SET active_at = new.active_at
    WHERE position = new.position AND active_at <> new.active_at;
  END;
  CREATE TRIGGER removed_root AFTER DELETE ON sessions BEGIN
    DELETE FROM root_labels WHERE position = old.position;
  END;
  UPDATE sessions SET header = json_set(header, '$.clientMetadata',
    json_remove(header -> '$.metadata', '$.acp_cwd', '$.acp_conversation'))
  WHERE json_valid(header);
`;

/**
 * Each script raises the format by one; a released script never changes. Those that a file lacks
 * run in one transaction, so a process that is killed among them leaves the file as it was.
 */
export const MIGRATIONS = [FORMAT_1, FORMAT_2, FORMAT_3];

const EVENTS_AT_A_TIME = 256;

/** Indexes the outline of the events that were stored in format 1. */
export function indexOutline(database: Database): void {
  const read = database
    .prepare(
      `SELECT '[' || group_concat('[' || id || ',' || entry || ']') || ']'
       FROM (SELECT id, entry FROM events WHERE id > CAST(? AS INTEGER) ORDER BY id LIMIT ${EVENTS_AT_A_TIME})`,
    )
    .raw();
  const write = database.prepare(
    `UPDATE events SET topic = row.value ->> 1, follow_up = row.value ->> 2
     FROM json_each(?) AS row WHERE events.id = row.value ->> 0`,
  );
  const outline = new OutlineBuilder();
  for (let afterId = 0; ;) {
    const [json] = read.get([afterId]) as [string | null];
    if (json === null) return;
    const rows: [id: number, topic: string, followUp: boolean][] = [];
    for (const [id, [, , event]] of JSON.parse(json)) {
      const key = outline.add({ event });
      if (key) rows.push([id, toKey(key.topic), key.followUp]);
      afterId = id;
    }
    write.run([JSON.stringify(rows)]);
  }
}
