import type { ReactElement } from "react";
import type { ConfigChoice, ConfigChoiceGroup, ConfigOption } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { Icon } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";

/** The model picker, and a control for every other select or boolean option of the session. */
export function ConfigPicker({ sessionId }: SessionProps): ReactElement | null {
  const options = useSession(sessionId ?? undefined, (session) => session.configOptions);
  const set = useSession(sessionId ?? undefined, (session) => session.setConfigOption);
  const pending = useSession(sessionId, (session) => session.pending);
  if (options.length === 0) return null;
  return (
    <div className="acp acp-config">
      {options.map((option) => {
        const picked = pending.findLast(
          (action) => action.kind === "option" && action.configId === option.configId,
        );
        const waits = picked?.kind === "option";
        return (
          <Control
            key={option.configId}
            option={waits ? ({ ...option, currentValue: picked.value } as ConfigOption) : option}
            waits={waits}
            onChange={(value) => set(option.configId, value)}
          />
        );
      })}
    </div>
  );
}

interface ControlProps {
  option: ConfigOption;
  /** Its value is one that the server has not confirmed. */
  waits: boolean;
  onChange: (value: string | boolean) => void;
}

function Control({ option, waits, onChange }: ControlProps): ReactElement | null {
  if (option.type === "boolean") {
    return (
      <label className="acp-toggle" title={option.description ?? undefined}>
        <input
          type="checkbox"
          aria-busy={waits}
          checked={option.currentValue}
          onChange={(event) => onChange(event.target.checked)}
        />
        {option.name}
      </label>
    );
  }
  if (option.type !== "select") return null;

  const { name, description, currentValue, options } = option;
  const choices = options.flatMap((item) => ("options" in item ? item.options : [item]));
  return (
    <span className="acp-select" title={description ?? name}>
      <select
        aria-label={name}
        aria-busy={waits}
        value={currentValue}
        onChange={(event) => onChange(event.target.value)}
      >
        {/* Otherwise the first choice would pose as the current one. */}
        {!choices.some(({ value }) => value === currentValue) && <option>{currentValue}</option>}
        {options.map(renderChoice)}
      </select>
      <Icon name="chevron" />
    </span>
  );
}

function renderChoice(item: ConfigChoice | ConfigChoiceGroup): ReactElement {
  return "options" in item ? (
    <optgroup key={item.groupId} label={item.name}>
      {item.options.map(renderChoice)}
    </optgroup>
  ) : (
    <option key={item.value} value={item.value} title={item.description ?? undefined}>
      {item.name}
    </option>
  );
}
