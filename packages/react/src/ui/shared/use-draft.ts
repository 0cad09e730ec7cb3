export { useDraft, type SetDraft } from "tantra-acp/react";
