import { useState, type FormEvent, type ReactElement } from "react";
import { checkForm, type FormField, type FormProblem } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { useLabels } from "../options.js";
import { Decline, type AnswersProps } from "./answers.js";
import { Field, useEntered, type Entered } from "./field.js";
import { numberIn, numberText } from "./numbers.js";

/** A form. What is wrong shows once the user has tried to send it. */
export function Form({ ask, enabled }: AnswersProps<"form">): ReactElement {
  const { schema } = ask;
  const labels = useLabels();
  const [entered, change] = useEntered(ask.askId);
  const [tried, setTried] = useState(false);
  const fields = Object.entries(schema.properties).map(([name, field]) => ({
    name,
    field,
    required: schema.required?.includes(name),
    value: entered.get(name) ?? initialOf(field),
    touched: entered.has(name),
  }));
  const { values, problems } = checkForm(
    schema,
    Object.fromEntries(fields.map((each) => [each.name, valueOf(each)])),
  );

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (!enabled) return;
    // A date that is half entered reads as empty, and would be left out without a word.
    const unfinished = [...event.currentTarget.querySelectorAll("input")].find(
      ({ validity }) => validity.badInput,
    );
    if (unfinished) return void unfinished.reportValidity();
    setTried(true);
    if (problems.length === 0) return ask.respond(values);
    const first = fields.findIndex(({ name }) => name === problems[0]!.name);
    const box = event.currentTarget.querySelectorAll(".acp-form-field")[first];
    box?.querySelector<HTMLElement>("input, select")?.focus();
  }

  return (
    <form className="acp-form" noValidate onSubmit={submit}>
      <div className="acp-form-fields">
        {schema.description && <p dir="auto">{schema.description}</p>}
        {fields.map((each) => {
          const problem = tried && problems.find(({ name }) => name === each.name);
          return (
            <Field
              key={each.name}
              {...each}
              problem={problem ? wordsFor(problem, valueOf(each), labels) : undefined}
              onChange={(value) => change((old) => new Map(old).set(each.name, value))}
            />
          );
        })}
      </div>
      <div className="acp-ask-options">
        <button className="acp-button" data-primary aria-disabled={!enabled}>
          {labels.submit}
        </button>
        <Decline ask={ask} enabled={enabled} />
      </div>
    </form>
  );
}

function initialOf({ type, format, default: value }: FormField): Entered {
  if (value === undefined) return type === "array" ? [] : type === "boolean" ? false : "";
  if (format === "date-time" && typeof value === "string") return localTime(value);
  return typeof value === "number" ? numberText(value) : value;
}

/** A `datetime-local` control has no zone, and is read in the user's own. */
function localTime(instant: string): string {
  const date = new Date(instant);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 19) ?? "";
}

interface ShownField {
  field: FormField;
  value: Entered;
  required?: boolean;
  touched: boolean;
}

/** `value` is the field's, which for a number that cannot be read is the reason. */
function wordsFor(problem: FormProblem, value: unknown, labels: Labels): string {
  if (problem.rule === "type" && value === "ambiguous") return labels.ambiguousNumber;
  if (problem.rule === "type" && value === "inexact") return labels.inexactNumber;
  return labels.formProblem(problem);
}

/** Nothing for a field that is left out. */
function valueOf({ field, value, required, touched }: ShownField): unknown {
  if (Array.isArray(value))
    return value.length > 0 || required || field.default ? value : undefined;
  // An optional box that was left alone is no answer. `checkForm` then fills in its default.
  if (typeof value === "boolean") return touched || required ? value : undefined;
  if (value.trim() === "") return undefined;
  if (field.type !== "string") return numberIn(value);
  return field.format === "date-time" ? (new Date(value).toJSON() ?? value) : value;
}
