import type { ReactElement } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { blockText, parseJson, revealInvisible } from "../shared/text.js";
import { Diffs } from "../tools/diff.js";
import { inputText } from "../tools/input.js";

/** All that is known of what an approval allows, as plain text, with nothing folded or cut. */
export function Subject({ ask }: { ask: PendingAsk }): ReactElement | null {
  const labels = useLabels();
  const tool = ask.kind === "approval" ? ask.toolCall : undefined;
  const input = inputText(tool?.rawInput);
  const body = ask.body && !restates(ask.body, tool?.rawInput) ? ask.body : undefined;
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
      {texts.map((text) => (
        <pre key={text}>{revealInvisible(text)}</pre>
      ))}
    </ScrollBox>
  );
}

/** A server describes a call by its input as JSON, which need not be read twice. */
function restates(body: string, input: unknown): boolean {
  return input !== undefined && JSON.stringify(parseJson(body)) === JSON.stringify(input);
}
