const sentence = (at: number): string =>
  `Step ${at} reads \`config.json\`, checks the **signature** and follows [the guide](https://example.test/${at}). `;
const item = (at: number): string => `- Item ${at} has \`code\` and *emphasis* in it\n`;
const row = (at: number): string => `| Row ${at} | **passed** | after \`${at % 97} ms\` |\n`;
const line = (at: number): string => `const value${at} = await compute(input, ${at});\n`;
const TABLE_HEAD = "| Name | Result | Time |\n| --- | --- | --- |\n";

function times(count: number, part: (at: number) => string): string {
  return Array.from({ length: count }, (_, at) => part(at)).join("");
}

/** No two have the same code, which a highlighter could take from its cache. */
const section = (at: number): string =>
  [
    `## Part ${at}\n`,
    `${times(3, sentence)}\n`,
    times(4, item),
    `\`\`\`ts\n${times(5, (n) => line(at * 5 + n))}\`\`\`\n`,
    TABLE_HEAD + times(3, row),
    `> ${sentence(at)}\n\n`,
  ].join("\n");

/** The sections of "mixed blocks" from `start` up to `end`. Their code names a language if it is to be coloured. */
export function sections(start: number, end: number, highlight = true): string {
  const text = times(end - start, (at) => section(start + at));
  return highlight ? text : text.replaceAll("```ts", "```");
}

/** Messages of 100 kB or more, by what they are made of. */
export const TEXTS = {
  "mixed blocks": sections(0, 120),
  "one code block": `\`\`\`ts\n${times(2500, line)}`,
  "one list": times(2500, item),
  "one paragraph of many lines": times(1100, (at) => `${sentence(at).trim()}\n`),
  "one paragraph on one line": times(1100, sentence),
  "one table": TABLE_HEAD + times(2700, row),
};
