import type { ReactElement } from "react";
import type { RoomMember } from "tantra-acp/client";

/** A member's initial, on a colour that follows from its id. */
export function Avatar({ member }: { member: RoomMember }): ReactElement {
  const hue = Array.from(member.id).reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 360, 0);
  return (
    <span
      className="acp-avatar"
      data-initial={Array.from(member.name)[0]}
      style={{ background: `hsl(${hue} 55% 36%)` }}
      aria-hidden="true"
    />
  );
}

/** Says whose the controls or figures beside it are. */
export function MemberName({ member }: { member: RoomMember }): ReactElement {
  return (
    <span className="acp-member-name" title={member.name}>
      <Avatar member={member} />
      <bdi className="acp-clip">{member.name}</bdi>
    </span>
  );
}
