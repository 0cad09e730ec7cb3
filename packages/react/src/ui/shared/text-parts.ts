/** A line of text in parts, each of which may carry a colour or a style. */
type Parts = readonly { text: string }[];

export function textOf(line: Parts): string {
  return line.map(({ text }) => text).join("");
}

export function lengthOf(line: Parts): number {
  return line.reduce((sum, { text }) => sum + text.length, 0);
}

/** The characters from `from` up to `to`, each part with whatever else it carries. */
export function slice<Part extends { text: string }>(
  parts: readonly Part[],
  from: number,
  to: number,
): Part[] {
  const result: Part[] = [];
  let start = 0;
  for (const part of parts) {
    const text = part.text.slice(Math.max(from - start, 0), Math.max(to - start, 0));
    if (text !== "") result.push(text === part.text ? part : { ...part, text });
    start += part.text.length;
  }
  return result;
}
