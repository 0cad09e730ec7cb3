import type { ReactElement } from "react";
import type { ConfigChoice, ConfigChoiceGroup, ConfigOption, RoomMember } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { MemberName } from "../shared/avatar.js";
import { Icon } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";

/**
 * The model picker, and a control for every other select or boolean option of the session. In a
 * room, each member's are in a row with its name. With no session, they set what a new one starts with.
 */
export function ConfigPicker({ sessionId }: SessionProps): ReactElement | null {
  const options = useSession(sessionId, (session) => session.configOptions);
  const members = useSession(sessionId, (session) => session.members);
  const set = useSession(sessionId, (session) => session.setConfigOption);
  const pending = useSession(sessionId, (session) => session.pending);
  const allowed = useSession(sessionId, (session) => session.can.configure);
  if (options.length === 0 || !allowed) return null;

  function controlsOf(member: RoomMember | undefined): ReactElement[] {
    return options
      .filter((option) => ownerOf(option, members) === member)
      .map((option) => {
        const picked = pending.findLast(
          (action) => action.kind === "option" && action.configId === option.configId,
        );
        const waits = picked?.kind === "option";
        return (
          <Control
            key={option.configId}
            option={waits ? ({ ...option, currentValue: picked.value } as ConfigOption) : option}
            shortName={member && option.name.replace(`${member.name}: `, "")}
            waits={waits}
            onChange={(value) => set(option.configId, value)}
          />
        );
      });
  }

  const hasMemberOptions = options.some((option) => ownerOf(option, members));
  return (
    <div className="acp acp-config" data-members={hasMemberOptions || undefined}>
      {controlsOf(undefined)}
      {members.map((member) => {
        const controls = controlsOf(member);
        if (controls.length === 0) return null;
        return (
          <div key={member.id} className="acp-member-options">
            <MemberName member={member} />
            <div>{controls}</div>
          </div>
        );
      })}
    </div>
  );
}

function ownerOf(
  { configId }: ConfigOption,
  members: readonly RoomMember[],
): RoomMember | undefined {
  return members.find(
    ({ id }) => configId.startsWith(`${id}/`) || configId === `listen_only:${id}`,
  );
}

interface ControlProps {
  option: ConfigOption;
  /** In a member's row: its name without the member's. */
  shortName: string | undefined;
  /** Its value is one that the server has not confirmed. */
  waits: boolean;
  onChange: (value: string | boolean) => void;
}

function Control({ option, shortName, waits, onChange }: ControlProps): ReactElement | null {
  if (option.type === "boolean") {
    return (
      <label className="acp-toggle" title={option.description ?? undefined}>
        <input
          type="checkbox"
          aria-label={shortName && option.name}
          aria-busy={waits}
          checked={option.currentValue}
          onChange={(event) => onChange(event.target.checked)}
        />
        {shortName ?? option.name}
      </label>
    );
  }
  if (option.type !== "select") return null;

  const { name, description, currentValue, options } = option;
  const choices = options.flatMap((item) => ("options" in item ? item.options : [item]));
  return (
    <span className="acp-select" title={description ?? name}>
      {shortName && <bdi aria-hidden="true">{shortName}</bdi>}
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
