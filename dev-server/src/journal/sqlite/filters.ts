import { labelsOf } from "../store.js";

/** Whether a session's `labels` have all of one filter's. The pairs are worked out once for a query. */
const MATCHES_A_FILTER = `EXISTS (
  WITH pairs AS MATERIALIZED (
    SELECT wanted.key AS filter, json_array_length(wanted.value) AS size, pair.value || '' AS label
    FROM json_each(?) AS wanted, json_each(wanted.value) AS pair)
  SELECT 1 FROM json_each(labels) AS own CROSS JOIN pairs ON label = own.value
  GROUP BY filter HAVING count(*) = size)`;

/** A condition on a row of `sessions`, and its parameter. No filter may be empty. */
export function matchingAny(filters: Record<string, string>[]): [string, string] {
  return [MATCHES_A_FILTER, JSON.stringify(filters.map(labelsOf))];
}
