import { z } from "zod";
import { parseCursor } from "#protocol";
import type { CancelScope } from "../../runtime/index.js";
import type { RequestMeta } from "../hooks.js";
import { parse } from "../params.js";

const Extension = z.object({
  scope: z
    .object({
      cursor: z.string().refine(parseCursor).optional(),
      prompts: z.array(z.string()),
      children: z.array(z.string()),
      related: z.boolean(),
    })
    .optional(),
});

/** A scope that is malformed refuses the cancel, which would otherwise hit everything. */
export function stopScopeOf(meta: RequestMeta): CancelScope | undefined {
  const { scope } = parse(Extension, meta["tantra-acp"]);
  return scope && { ...scope, seq: parseCursor(scope.cursor ?? "")?.seq ?? 0 };
}
