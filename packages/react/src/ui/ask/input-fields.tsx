import { useState, type ReactElement } from "react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { revealInvisible } from "../shared/text.js";
import { numberText } from "./numbers.js";

/** Named values, one to a line. A text shows as it is, without the escapes of JSON. */
export function Fields({ fields }: { fields: [label: string, text: string][] }): ReactElement {
  return (
    <dl className="acp-fields">
      {fields.map(([label, text], index) => (
        <div key={index}>
          <dt>{revealInvisible(label)}</dt>
          <dd>{revealInvisible(text)}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A call's arguments as labelled fields, with the JSON a click away. */
export function InputFields({ input }: { input: Record<string, unknown> }): ReactElement {
  const labels = useLabels();
  const [open, setOpen] = useState(false);
  return (
    <div className="acp-input">
      <Fields fields={Object.entries(input).map(([name, value]) => [name, textOf(value)])} />
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary className="acp-summary">
          <Icon name="chevron" />
          {labels.showJson}
        </summary>
        {open && <pre>{revealInvisible(JSON.stringify(input, null, 2))}</pre>}
      </details>
    </div>
  );
}

function textOf(value: unknown): string {
  if (typeof value === "number") return numberText(value);
  return typeof value === "string" && value.trim() !== "" ? value : JSON.stringify(value, null, 2);
}
