import type { ReactElement } from "react";
import { numbersIn, readNumber, type NumberProblem } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { isRecord, parseJson } from "../shared/text.js";
import { Field, type Entered } from "./field.js";
import { decimalMark, numberIn, numberText } from "./numbers.js";

/** One argument of a call. It keeps its type, and what is nested is edited as JSON. */
interface Argument {
  name: string;
  type: "string" | "number" | "boolean" | "json";
  entered: Entered;
  changed: boolean;
  /** Undefined while there is a problem. */
  value?: unknown;
  problem?: NumberProblem;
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
  const args = Object.entries(isRecord(input) ? input : { "": input }).map(
    ([name, original]): Argument => {
      const type = typeOf(original);
      const entered = enteredFor(name);
      return entered === undefined
        ? { name, type, entered: shownAs(original), changed: false, value: original }
        : { name, type, entered, changed: true, ...read(entered, type, original) };
    },
  );
  if (args.some(({ value }) => value === undefined)) return { args, input: undefined };
  const fields = Object.fromEntries(args.map(({ name, value }) => [name, value]));
  return { args, input: isRecord(input) ? fields : fields[""] };
}

function typeOf(value: unknown): Argument["type"] {
  const type = typeof value;
  return type === "string" || type === "number" || type === "boolean" ? type : "json";
}

function shownAs(value: unknown): Entered {
  if (typeof value === "string" || typeof value === "boolean") return value;
  return typeof value === "number" ? numberText(value) : JSON.stringify(value, null, 2);
}

function read(
  entered: Entered,
  type: Argument["type"],
  original: unknown,
): Pick<Argument, "value" | "problem"> {
  const text = String(entered);
  if (type === "number") {
    const value = numberIn(text);
    return typeof value === "number" ? { value } : { problem: value };
  }
  if (type !== "json") return { value: entered };
  const value = parseJson(text);
  if (value === undefined) return { problem: "invalid" };
  // The numbers that the agent wrote mean what JSON says. Those that the user typed may not.
  const agents = new Set(numbersIn(JSON.stringify(original)));
  const problem = numbersIn(text)
    .map((literal) => readNumber(literal, agents.has(literal) ? "." : decimalMark()))
    .find((number) => typeof number === "string");
  return problem ? { problem } : { value };
}

interface InputEditorProps {
  args: Argument[];
  onChange: (name: string, entered: Entered) => void;
}

export function InputEditor({ args, onChange }: InputEditorProps): ReactElement {
  const labels = useLabels();
  return (
    <div className="acp-form-fields">
      {args.map(({ name, type, entered, changed, problem }) => {
        const invalid =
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
            changed={changed}
            problem={
              problem &&
              { invalid, ambiguous: labels.ambiguousNumber, inexact: labels.inexactNumber }[problem]
            }
            onChange={(next) => onChange(name, next)}
          />
        );
      })}
    </div>
  );
}
