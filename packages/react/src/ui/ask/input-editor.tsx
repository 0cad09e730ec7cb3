import type { ReactElement } from "react";
import { useLabels } from "../options.js";
import { isRecord, parseJson } from "../shared/text.js";
import { Field, numberIn, type Entered } from "./field.js";

/** One argument of a call. It keeps its type, and what is nested is edited as JSON. */
interface Argument {
  name: string;
  type: "string" | "number" | "boolean" | "json";
  entered: Entered;
  /** Undefined while what was entered is not of its type. */
  value: unknown;
}

export interface InputEdit {
  args: Argument[];
  /** Undefined while any argument is. */
  input: unknown;
}

/** Applies what was entered, by argument, to a call's input. One that is no object has one, unnamed. */
export function editOf(
  input: unknown,
  enteredFor: (name: string) => Entered | undefined,
): InputEdit {
  const args = Object.entries(isRecord(input) ? input : { "": input }).map(([name, original]) => {
    const type = typeOf(original);
    const entered = enteredFor(name);
    if (entered !== undefined) return { name, type, entered, value: valueOf(entered, type) };
    const isPlain = typeof original === "string" || typeof original === "boolean";
    const shown = isPlain ? original : JSON.stringify(original, null, 2);
    return { name, type, entered: shown, value: original };
  });
  if (args.some(({ value }) => value === undefined)) return { args, input: undefined };
  const fields = Object.fromEntries(args.map(({ name, value }) => [name, value]));
  return { args, input: isRecord(input) ? fields : fields[""] };
}

function typeOf(value: unknown): Argument["type"] {
  const type = typeof value;
  return type === "string" || type === "number" || type === "boolean" ? type : "json";
}

function valueOf(entered: Entered, type: Argument["type"]): unknown {
  if (type === "json") return parseJson(String(entered));
  if (type !== "number") return entered;
  return Number.isFinite(numberIn(entered)) ? numberIn(entered) : undefined;
}

interface InputEditorProps {
  args: Argument[];
  onChange: (name: string, entered: Entered) => void;
}

export function InputEditor({ args, onChange }: InputEditorProps): ReactElement {
  const labels = useLabels();
  return (
    <div className="acp-form-fields">
      {args.map(({ name, type, entered, value }) => {
        const misfit =
          type === "json"
            ? labels.invalidJson
            : labels.formProblem({ name, rule: "type", expected: type });
        return (
          <Field
            key={name}
            name={name || labels.callInput}
            field={{ type: type === "json" ? "string" : type }}
            long={type !== "number"}
            value={entered}
            problem={value === undefined ? misfit : undefined}
            onChange={(next) => onChange(name, next)}
          />
        );
      })}
    </div>
  );
}
