/** FIN, and the opcode for text. */
const WHOLE_TEXT = 0x81;
const LENGTH_IN_16_BITS = 126;
const LENGTH_IN_64_BITS = 127;
const LONGEST_HEADER = 10;

const encoded = new WeakMap<readonly string[], Buffer>();

/**
 * Messages as a server puts them on a WebSocket (RFC 6455, section 5.2), in one buffer. `ws` would
 * encode each one again for every socket; here, sockets that are sent the same array share the bytes.
 */
export function textFrames(messages: readonly string[]): Buffer {
  let bytes = encoded.get(messages);
  if (!bytes) encoded.set(messages, (bytes = encode(messages)));
  return bytes;
}

function encode(messages: readonly string[]): Buffer {
  const sized = messages.map((text) => ({ text, length: Buffer.byteLength(text) }));
  const bytes = Buffer.allocUnsafe(
    sized.reduce((sum, { length }) => sum + LONGEST_HEADER + length, 0),
  );
  let end = 0;
  for (const { text, length } of sized) {
    end = writeLength(bytes, length, bytes.writeUInt8(WHOLE_TEXT, end));
    end += bytes.write(text, end);
  }
  return bytes.subarray(0, end);
}

/** Returns the offset after it. */
function writeLength(bytes: Buffer, length: number, offset: number): number {
  if (length < LENGTH_IN_16_BITS) return bytes.writeUInt8(length, offset);
  if (length < 2 ** 16)
    return bytes.writeUInt16BE(length, bytes.writeUInt8(LENGTH_IN_16_BITS, offset));
  return bytes.writeBigUInt64BE(BigInt(length), bytes.writeUInt8(LENGTH_IN_64_BITS, offset));
}
