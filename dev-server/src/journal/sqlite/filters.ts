import { labelsOf } from "../store.js";
import { INDEXED_LABEL } from "./schema.js";

const PAIRS = `
  SELECT wanted.key AS filter, json_array_length(wanted.value) AS size, pair.value || '' AS value
  FROM json_each(?) AS wanted, json_each(wanted.value) AS pair`;

/** Whether a session's `labels` have all of one filter's. The pairs are worked out once for a query. */
const MATCHES_A_FILTER = `EXISTS (
  WITH pairs AS MATERIALIZED (${PAIRS})
  SELECT 1 FROM json_each(labels) AS own CROSS JOIN pairs USING (value)
  GROUP BY filter HAVING count(*) = size)`;

/** A condition on a row of `sessions`, and its parameter. No filter may be empty. */
export function matchingAny(filters: Record<string, string>[]): [string, string] {
  return [MATCHES_A_FILTER, JSON.stringify(filters.map(labelsOf))];
}

/** Counting a common label to its end would cost more than the query that it is chosen for. */
const COUNTED_ROOTS = 200;

/**
 * Selects the `label` of each filter that the fewest roots have. `root_labels` leads from those to all
 * the roots that can match. It takes the parameter of `matchingAny`.
 */
export const RAREST_LABELS = `SELECT DISTINCT label FROM (
  SELECT label, min(iif(size = 1, 0, (SELECT count(*) FROM (
    SELECT 1 FROM root_labels WHERE root_labels.label = pairs.label LIMIT ${COUNTED_ROOTS}))))
  FROM (SELECT filter, size, ${INDEXED_LABEL} AS label FROM (${PAIRS})) AS pairs GROUP BY filter)`;

/** Like `matchingAny`, but it lets other roots through too. It saves a query from reading every session. */
export function amongRarest(filters: Record<string, string>[]): [string, string] {
  const roots = `SELECT position FROM root_labels WHERE label IN (${RAREST_LABELS})`;
  return [`position IN (${roots})`, JSON.stringify(filters.map(labelsOf))];
}
