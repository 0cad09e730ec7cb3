import {
  MissingFileError,
  NO_BYTES,
  type FileHold,
  type FileStore,
  type StoredFile,
  type StoredInfo,
} from "../files.js";
import { toKey } from "../keys.js";
import type { Eraser } from "./eraser.js";
import type { Parameter, Statements } from "./statements.js";

const TREE_SESSIONS = "SELECT id FROM sessions WHERE root_id = ?";

/** A trigger removes a file's pieces with it. */
export class SqliteFiles implements FileStore {
  readonly #sql: Statements;
  readonly #eraser: Eraser;

  constructor(sql: Statements, eraser: Eraser) {
    this.#sql = sql;
    this.#eraser = eraser;
  }

  async create(fileId: string, info: StoredInfo, expiresAt: number): Promise<void> {
    const insert = "INSERT OR IGNORE INTO files VALUES (?, ?, 0, ?)";
    this.#sql.run(insert, toKey(fileId), JSON.stringify(info), expiresAt);
  }

  async find(fileId: string): Promise<StoredFile | undefined> {
    return this.#sql.one(
      `SELECT json_object('info', json(info), 'received', received, 'expiresAt', expires_at)
       FROM files WHERE id = ?`,
      toKey(fileId),
    );
  }

  async append(fileId: string, start: number, bytes: Uint8Array, expiresAt: number): Promise<void> {
    const key = toKey(fileId);
    this.#sql.transaction(() => {
      const grown = this.#sql.run(
        `UPDATE files SET received = received + ?, expires_at = ?
         WHERE id = ? AND received = ? AND expires_at IS NOT NULL`,
        bytes.length,
        expiresAt,
        key,
        start,
      );
      // libsql takes a Buffer, and no other view of bytes.
      const piece = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      if (grown > 0) this.#sql.run("INSERT INTO file_pieces VALUES (?, ?, ?)", key, start, piece);
    });
  }

  async read(fileId: string, start: number, length: number): Promise<Uint8Array> {
    const bytes = this.#sql.value(
      `SELECT substr(bytes, ? - start + 1, ?) FROM file_pieces WHERE file_id = ? AND start <= ?
       ORDER BY start DESC LIMIT 1`,
      start,
      length,
      toKey(fileId),
      start,
    );
    return (bytes as Uint8Array | undefined) ?? NO_BYTES;
  }

  async isHeld({ sessionId, fileId }: FileHold): Promise<boolean> {
    const select = "SELECT 1 FROM file_holders WHERE session_id = ? AND file_id = ?";
    return this.#sql.value(select, toKey(sessionId), toKey(fileId)) !== undefined;
  }

  async discard(fileId: string): Promise<void> {
    this.#remove("id = ? AND expires_at IS NOT NULL", toKey(fileId));
  }

  async discardLabelled(labels: string[]): Promise<void> {
    this.#remove(
      `id IN (SELECT id FROM files INDEXED BY expiring_files WHERE expires_at IS NOT NULL AND NOT EXISTS
         (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(info, '$.labels')))`,
      JSON.stringify(labels),
    );
  }

  async removeExpired(now: number): Promise<void> {
    this.#remove("expires_at <= ?", now);
  }

  #remove(condition: string, value: Parameter): void {
    this.#eraser.deleting(() => this.#sql.run(`DELETE FROM files WHERE ${condition}`, value) > 0);
  }

  /** Within a commit's transaction. */
  hold(holds: FileHold[]): void {
    for (const { sessionId, fileId } of holds) {
      const key = toKey(fileId);
      const kept = this.#sql.run("UPDATE files SET expires_at = NULL WHERE id = ?", key);
      if (kept === 0) throw new MissingFileError(fileId);
      this.#sql.run("INSERT OR IGNORE INTO file_holders VALUES (?, ?)", toKey(sessionId), key);
    }
  }

  /** Within the transaction that deletes a tree, while it still has its sessions. */
  release(rootKey: string): void {
    this.#sql.run(
      `DELETE FROM files
       WHERE id IN (SELECT file_id FROM file_holders WHERE session_id IN (${TREE_SESSIONS}))
         AND NOT EXISTS (SELECT 1 FROM file_holders
                         WHERE file_id = files.id AND session_id NOT IN (${TREE_SESSIONS}))`,
      rootKey,
      rootKey,
    );
    this.#sql.run(`DELETE FROM file_holders WHERE session_id IN (${TREE_SESSIONS})`, rootKey);
  }
}
