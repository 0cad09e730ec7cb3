import type { Database } from "libsql";
import { toKey } from "../keys.js";
import { OutlineBuilder } from "../outline.js";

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
