import { memo } from "react";

const Row = memo(({ message, textOf }) => <p>{textOf(message)}</p>);

/** Every message as plain text, in a memoised row. The box keeps its end in view with no script. */
export function List({ messages, textOf }) {
  return (
    <div
      style={{ display: "flex", flexDirection: "column-reverse", height: "90vh", overflow: "auto" }}
    >
      <div>
        {messages.map((message) => (
          <Row key={message.id} message={message} textOf={textOf} />
        ))}
      </div>
    </div>
  );
}
