const NEWLINE = 0x0a;

/** The lines of a stream. It throws `tooLong` past `maxBytes`, where `readline` would buffer without end. */
export async function* linesOf(
  input: AsyncIterable<Buffer>,
  maxBytes: number,
  tooLong: string,
): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let pieces: Buffer[] = [];
  let length = 0;
  const keep = (piece: Buffer): void => {
    pieces.push(piece);
    length += piece.length;
    if (length > maxBytes) throw new Error(tooLong);
  };
  for await (let chunk of input) {
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE)) {
      keep(chunk.subarray(0, end));
      yield decoder.decode(Buffer.concat(pieces));
      [pieces, length, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
    keep(chunk);
  }
  yield decoder.decode(Buffer.concat(pieces));
}
