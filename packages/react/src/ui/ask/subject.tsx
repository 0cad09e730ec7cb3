import type { ReactElement } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { blockText, isRecord, parseJson, revealInvisible } from "../shared/text.js";
import { Diffs } from "../tools/diff.js";
import { inputText } from "../tools/input.js";
import { InputFields } from "./input-fields.js";

/** All that is known of what an approval allows, as plain text, with nothing folded or cut. */
export function Subject({ ask }: { ask: PendingAsk }): ReactElement | null {
  const labels = useLabels();
  const tool = ask.kind === "approval" ? ask.toolCall : undefined;
  const [body, input] = describe(ask.body || undefined, tool?.rawInput);
  const notes = (tool?.content ?? []).flatMap((item) =>
    item.type === "content" ? [blockText(item.content, labels)] : [],
  );
  const paths = input === undefined ? (tool?.locations?.map(({ path }) => path) ?? []) : [];
  const texts = [...new Set([body, input, ...paths, ...notes])].filter(
    (text) => text !== undefined,
  );
  if (texts.length === 0 && !tool?.content?.some((item) => item.type === "diff")) return null;

  return (
    <ScrollBox className="acp-ask-subject" label={labels.askDetails}>
      <Diffs content={tool?.content} exact />
      {texts.map((text) =>
        text === input && input !== ask.body && isRecord(tool?.rawInput) ? (
          <InputFields key={text} input={tool.rawInput} />
        ) : (
          <pre key={text}>{revealInvisible(text)}</pre>
        ),
      )}
    </ScrollBox>
  );
}

/** Parsing may have rounded such a number. */
const LONG_NUMBER = /[\d.]{16}|\de[+-]?\d{3}/i;

/** A server describes a call by its input as JSON, which need not be read twice. */
function describe(body: string | undefined, input: unknown): [body?: string, input?: string] {
  const restated =
    body !== undefined &&
    input !== undefined &&
    JSON.stringify(parseJson(body)) === JSON.stringify(input);
  if (!restated) return [body, inputText(input)];
  return [undefined, LONG_NUMBER.test(body) ? body : inputText(input)];
}
