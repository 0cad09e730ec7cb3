import { useId, type ReactElement } from "react";
import { choicesOf, type FormField } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { isRecord, parseJson } from "../shared/text.js";
import { useAnswerDraft } from "./unsent-answers.js";
import { numberText } from "./numbers.js";

/** What a control holds. A number is kept as it was typed, until the form is sent. */
export type Entered = string | boolean | string[];

export interface FieldProps {
  name: string;
  field: FormField;
  value: Entered;
  onChange: (value: Entered) => void;
  required?: boolean;
  /** A text that can have several lines. */
  long?: boolean;
  /** The user has replaced the value that the field came with. */
  changed?: boolean;
  problem?: string;
}

/** With more choices than this, a list takes less room than radio buttons. */
const MAX_RADIOS = 4;
const INPUT_TYPES = new Map([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["date-time", "datetime-local"],
]);

/** One field of a form: its label, its control, its help and what is wrong with it. */
export function Field(props: FieldProps): ReactElement {
  const { name, field, value, onChange, required, problem } = props;
  const id = useId();
  const choices = choicesOf(field);
  const label = (
    <span dir="auto" data-required={required && field.type !== "boolean" ? "" : undefined}>
      {field.title ?? name}
    </span>
  );
  const described = { "aria-describedby": `${id}-help`, "aria-invalid": problem !== undefined };
  const help = (
    <div id={`${id}-help`} className="acp-form-help" dir="auto">
      {field.description && <p>{field.description}</p>}
      {problem && <p role="alert">{problem}</p>}
    </div>
  );

  // A radio button cannot be unset, so a choice that may be left out is a list too.
  const radios = required && choices.length > 0 && choices.length <= MAX_RADIOS;
  if (field.type === "array" || radios) {
    const picked = [value].flat();
    const toggle = (choice: string): string[] =>
      choices.map((one) => one.const).filter((one) => picked.includes(one) !== (one === choice));
    return (
      <fieldset className="acp-form-field">
        <legend>{label}</legend>
        <div className="acp-form-choices">
          {choices.map(({ const: choice, title, description }) => (
            <label key={choice} className="acp-form-check" dir="auto">
              <input
                type={field.type === "array" ? "checkbox" : "radio"}
                name={id}
                checked={picked.includes(choice)}
                onChange={() => onChange(field.type === "array" ? toggle(choice) : choice)}
                {...described}
              />
              {title}
              {description && <small>{description}</small>}
            </label>
          ))}
        </div>
        {help}
      </fieldset>
    );
  }
  return (
    <div className="acp-form-field" data-changed={props.changed || undefined}>
      {field.type === "boolean" ? (
        <label className="acp-form-check">
          <input
            type="checkbox"
            checked={value === true}
            onChange={({ target }) => onChange(target.checked)}
            {...described}
          />
          {label}
        </label>
      ) : (
        <>
          <label htmlFor={id}>{label}</label>
          <Control {...props} attributes={{ id, "aria-required": required, ...described }} />
        </>
      )}
      {help}
    </div>
  );
}

function Control(props: FieldProps & { attributes: object }): ReactElement {
  const { field, value, onChange, long, attributes } = props;
  const labels = useLabels();
  const choices = choicesOf(field);
  const shared = {
    ...attributes,
    className: "acp-field",
    value: String(value),
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value),
  };
  if (choices.length > 0) {
    return (
      <select {...shared}>
        {field.default === undefined && <option value="">{labels.noChoice}</option>}
        {choices.map(({ const: choice, title }) => (
          <option key={choice} value={choice}>
            {title}
          </option>
        ))}
      </select>
    );
  }
  if (long) return <textarea {...shared} rows={1} dir="auto" spellCheck={false} />;
  // A field that is left empty gets its default, so that is what it shows.
  const placeholder =
    typeof field.default === "number" ? numberText(field.default) : field.default?.toString();
  // Not `type="number"`, which reports what it cannot read as an empty field.
  if (field.type !== "string") {
    const inputMode = (field.minimum ?? -1) < 0 ? undefined : "decimal";
    return <input {...shared} dir="ltr" inputMode={inputMode} placeholder={placeholder} />;
  }
  const type = INPUT_TYPES.get(field.format ?? "");
  return <input {...shared} type={type} dir="auto" placeholder={placeholder} />;
}

type Fields = ReadonlyMap<string, Entered>;

/** What has been entered in an ask's controls, by name. It is the ask's draft, and outlives a reload. */
export function useEntered(askId: string): [Fields, (change: (old: Fields) => Fields) => void] {
  const [draft, setDraft] = useAnswerDraft(askId, wordsIn);
  return [
    fieldsIn(draft),
    (change) => setDraft((old) => JSON.stringify(Object.fromEntries(change(fieldsIn(old))))),
  ];
}

function wordsIn(draft: string): string {
  return [...fieldsIn(draft)]
    .filter(([, value]) => typeof value !== "boolean" && value.length > 0)
    .map(([name, value]) => `${name.replace(/^\./, "")}: ${String(value)}`)
    .join("\n");
}

function fieldsIn(draft: string): Fields {
  const fields = parseJson(draft);
  return new Map(isRecord(fields) ? (Object.entries(fields) as [string, Entered][]) : []);
}
