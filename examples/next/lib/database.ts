import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";

/** Holds the desk's own data and the copilot's chats, each in a SQLite file. */
export const DATA = process.env.DATA ?? "data";

export type Database = Libsql.Database;

export function openDatabase(path: string): Database {
  const db = new Libsql(path);
  db.exec(`
    CREATE TABLE IF NOT EXISTS sign_ins (token TEXT PRIMARY KEY, user TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS refunds (order_id TEXT PRIMARY KEY, sum REAL NOT NULL, user TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS audit (id TEXT PRIMARY KEY, at TEXT NOT NULL, line TEXT NOT NULL);
  `);
  return db;
}

let opened: Database | undefined;

/** Opened on first use, so that a build makes no file. */
export function database(): Database {
  if (opened) return opened;
  mkdirSync(DATA, { recursive: true, mode: 0o700 });
  return (opened = openDatabase(join(DATA, "desk.db")));
}
