import type { ReactElement } from "react";
import type { ConfigChoice, ConfigChoiceGroup, ConfigOption } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { Icon } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";

/** The model picker, and a control for every other select or boolean option of the session. */
export function ConfigPicker({ sessionId }: SessionProps): ReactElement | null {
  const options = useSession(sessionId ?? undefined, (session) => session.configOptions);
  const set = useSession(sessionId ?? undefined, (session) => session.setConfigOption);
  if (options.length === 0) return null;
  return (
    <div className="acp acp-config">
      {options.map((option) => (
        <Control
          key={option.configId}
          option={option}
          onChange={(value) => set(option.configId, value)}
        />
      ))}
    </div>
  );
}

interface ControlProps {
  option: ConfigOption;
  onChange: (value: string | boolean) => void;
}

function Control({ option, onChange }: ControlProps): ReactElement | null {
  if (option.type === "boolean") {
    return (
      <label className="acp-toggle" title={option.description ?? undefined}>
        <input
          type="checkbox"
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
