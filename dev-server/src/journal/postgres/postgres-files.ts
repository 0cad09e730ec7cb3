import {
  MissingFileError,
  NO_BYTES,
  type FileHold,
  type FileStore,
  type StoredFile,
  type StoredInfo,
} from "../files.js";
import { toKey } from "../keys.js";
import type { Commit } from "../store.js";
import type { Database, Query } from "./database.js";

export class PostgresFiles implements FileStore {
  readonly #database: Database;

  /** `database` needs connections of its own, so that large pieces hold up no commit and no stream. */
  constructor(database: Database) {
    this.#database = database;
  }

  async create(fileId: string, info: StoredInfo, expiresAt: number): Promise<void> {
    await this.#database.query({
      text: "INSERT INTO tantra_acp.files VALUES ($1, $2, 0, $3) ON CONFLICT DO NOTHING",
      values: [toKey(fileId), JSON.stringify(info), expiresAt],
    });
  }

  async find(fileId: string): Promise<StoredFile | undefined> {
    const [row] = await this.#database.query<Omit<StoredFile, "info"> & { info: string }>({
      text: `SELECT info, received::float8, expires_at::float8 AS "expiresAt"
             FROM tantra_acp.files WHERE id = $1`,
      values: [toKey(fileId)],
    });
    return row && { ...row, info: JSON.parse(row.info) };
  }

  async append(fileId: string, start: number, bytes: Uint8Array, expiresAt: number): Promise<void> {
    await this.#database.query({
      text: `WITH grown AS (
               UPDATE tantra_acp.files SET received = received + length($3::bytea), expires_at = $4
               WHERE id = $1 AND received = $2 AND expires_at IS NOT NULL RETURNING id)
             INSERT INTO tantra_acp.file_pieces SELECT id, $2, $3 FROM grown`,
      values: [toKey(fileId), start, bytes, expiresAt],
    });
  }

  async read(fileId: string, start: number, length: number): Promise<Uint8Array> {
    const [row] = await this.#database.query<{ bytes: Uint8Array }>({
      text: `SELECT substr(bytes, ($2 - start + 1)::integer, $3) AS bytes
             FROM tantra_acp.file_pieces WHERE file_id = $1 AND start <= $2
             ORDER BY start DESC LIMIT 1`,
      values: [toKey(fileId), start, length],
    });
    return row?.bytes ?? NO_BYTES;
  }

  async isHeld({ sessionId, fileId }: FileHold): Promise<boolean> {
    const rows = await this.#database.query({
      text: "SELECT FROM tantra_acp.file_holders WHERE session_id = $1 AND file_id = $2",
      values: [toKey(sessionId), toKey(fileId)],
    });
    return rows.length > 0;
  }

  async discard(fileId: string): Promise<void> {
    await this.#database.query({
      text: "DELETE FROM tantra_acp.files WHERE id = $1 AND expires_at IS NOT NULL",
      values: [toKey(fileId)],
    });
  }

  /** A file's name may hold what PostgreSQL's JSON refuses. It cannot hold a bare quotation mark. */
  async discardLabelled(labels: string[]): Promise<void> {
    await this.#database.query({
      text: `DELETE FROM tantra_acp.files WHERE expires_at IS NOT NULL
               AND substring(info FROM '"labels":(\\[[^]]*])')::jsonb @> $1`,
      values: [JSON.stringify(labels)],
    });
  }

  async removeExpired(now: number): Promise<void> {
    await this.#database.query({
      text: `DELETE FROM tantra_acp.files WHERE id IN
               (SELECT id FROM tantra_acp.files WHERE expires_at <= $1 FOR UPDATE SKIP LOCKED)`,
      values: [now],
    });
  }
}

/** The files' part of a commit. It goes first, while a deleted tree still has its sessions. */
export async function commitFiles(query: Query, { tree, files = [] }: Commit): Promise<void> {
  if (tree.deleted) return releaseFiles(query, toKey(tree.rootId));
  if (files.length === 0) return;
  const fileKeys = files.map(({ fileId }) => toKey(fileId));
  // Locked in order, so that no two commits wait for each other, and none is discarded meanwhile.
  const found = await query<{ id: string }>({
    text: "SELECT id FROM tantra_acp.files WHERE id = ANY($1) ORDER BY id FOR UPDATE",
    values: [fileKeys],
  });
  const stored = new Set(found.map(({ id }) => id));
  const missing = files.find(({ fileId }) => !stored.has(toKey(fileId)));
  if (missing) throw new MissingFileError(missing.fileId);
  await query({
    text: `WITH kept AS (UPDATE tantra_acp.files SET expires_at = NULL WHERE id = ANY($2))
           INSERT INTO tantra_acp.file_holders SELECT * FROM unnest($1::text[], $2::text[])
           ON CONFLICT DO NOTHING`,
    values: [files.map(({ sessionId }) => toKey(sessionId)), fileKeys],
  });
}

async function releaseFiles(query: Query, rootKey: string): Promise<void> {
  // Without the locks, two trees that are deleted together would each leave a shared file to the other.
  const released = await query<{ id: string }>({
    text: `WITH released AS (
             DELETE FROM tantra_acp.file_holders WHERE session_id IN
               (SELECT id FROM tantra_acp.sessions WHERE root_id = $1) RETURNING file_id)
           SELECT id FROM tantra_acp.files WHERE id IN (TABLE released) ORDER BY id FOR UPDATE`,
    values: [rootKey],
  });
  if (released.length === 0) return;
  await query({
    text: `DELETE FROM tantra_acp.files WHERE id = ANY($1)
           AND NOT EXISTS (SELECT FROM tantra_acp.file_holders WHERE file_id = id)`,
    values: [released.map(({ id }) => id)],
  });
}
