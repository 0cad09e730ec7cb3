import type { ReactElement } from "react";
import { choicesOf, type Answer, type FormField, type FormValue } from "tantra-acp/client";
import { useSession, type AskRecord } from "tantra-acp/react";
import { Fields } from "../ask/input-fields.js";
import { numberText } from "../ask/numbers.js";
import type { Labels } from "../labels.js";
import { useLabels } from "../options.js";
import { MemberName } from "../shared/avatar.js";
import { Icon } from "../shared/icon.js";
import { revealInvisible } from "../shared/text.js";

/** The asks that followed an entry. One that still waits is in the dialog, and not yet here. */
export function AskRecords(props: {
  sessionId: string;
  asks: readonly AskRecord[];
  turnEnded: boolean;
}): ReactElement {
  return (
    <>
      {props.asks.map((ask) => {
        const shows = ask.answer ? addsToCall(ask, ask.answer) : props.turnEnded && !isOfCall(ask);
        return shows && <Asked key={ask.askId} sessionId={props.sessionId} ask={ask} />;
      })}
    </>
  );
}

function isOfCall({ kind, toolCallId }: AskRecord): boolean {
  return kind === "approval" && toolCallId !== undefined;
}

/** A call's own card says already whether it ran, and why not. */
function addsToCall(ask: AskRecord, answer: Answer): boolean {
  const { by, edited, optionId, remember, remembered, steered } = answer;
  return !isOfCall(ask) || [by, edited, optionId, remember, remembered, steered].some(Boolean);
}

function Asked({ sessionId, ask }: { sessionId: string; ask: AskRecord }): ReactElement {
  const labels = useLabels();
  const author = useSession(sessionId, ({ members }) =>
    members.find(({ id }) => id === ask.author),
  );
  const { answer } = ask;
  const body =
    ask.kind === "link" ? ask.url : ask.kind === "approval" && !isOfCall(ask) && ask.body;
  const fields = Object.entries(answer?.values ?? {}).map(([name, value]): [string, string] => {
    const field = ask.kind === "form" ? ask.schema.properties[name] : undefined;
    return [field?.title ?? name, wordsFor(value, field, labels)];
  });
  return (
    <div className="acp-asked">
      <Icon name={ask.kind === "approval" || ask.kind === "link" ? "shield" : "question"} />
      <div>
        {author && <MemberName member={author} />}
        <div className="acp-asked-title" dir="auto">
          {revealInvisible(ask.title)}
        </div>
        {body && <pre>{revealInvisible(body)}</pre>}
        {fields.length > 0 && <Fields fields={fields} />}
        <div className="acp-asked-answer">
          {answer?.text !== undefined && <bdi className="acp-asked-text">{answer.text}</bdi>}
          <span>{outcomeOf(ask, labels)}</span>
        </div>
        {answer?.reason && !isOfCall(ask) && <div dir="auto">{answer.reason}</div>}
      </div>
    </div>
  );
}

function outcomeOf(ask: AskRecord, labels: Labels): string {
  const { answer } = ask;
  const isLink = ask.kind === "link";
  const options = ask.kind === "approval" ? ask.options : undefined;
  if (!answer) return labels.notAnswered;
  if (answer.expired) return labels.expired;
  if (answer.steered) return labels.steeredAway;
  const { allow, declined, optionId, edited, by, text, remember, remembered } = answer;
  let outcome = labels.answered;
  if (declined || (isLink && allow === false)) outcome = labels.declined;
  else if (allow === false) outcome = labels.denied;
  else if (remembered) outcome = labels.alwaysAllowed;
  else if (remember && !edited) outcome = labels.allowedFromNowOn;
  else if (allow)
    outcome = isLink ? labels.opened : edited ? labels.allowedChanged : labels.allowed;
  else if (text !== undefined && by === undefined) return "";
  const option = options?.find((one) => one.optionId === optionId);
  return [by === undefined ? outcome : labels.answeredBy(outcome, by), option?.name]
    .filter(Boolean)
    .join(" · ");
}

function wordsFor(value: FormValue, field: FormField | undefined, labels: Labels): string {
  if (typeof value === "boolean") return value ? labels.yes : labels.no;
  if (typeof value === "number") return numberText(value);
  if (field?.format === "date-time") return new Date(String(value)).toLocaleString();
  const titles = new Map(field && choicesOf(field).map((one) => [one.const, one.title]));
  return [value]
    .flat()
    .map((one) => titles.get(String(one)) ?? one)
    .join(", ");
}
