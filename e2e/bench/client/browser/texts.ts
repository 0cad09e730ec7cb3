const sentence = (at: number): string =>
  `Step ${at} reads \`config.json\`, checks the **signature** and follows [the guide](https://example.test/${at}). `;
const item = (at: number): string => `- Item ${at} has \`code\` and *emphasis* in it\n`;
const row = (at: number): string => `| Row ${at} | **passed** | after \`${at % 97} ms\` |\n`;
const line = (at: number): string => `const value${at} = await compute(input, ${at});\n`;
const TABLE_HEAD = "| Name | Result | Time |\n| --- | --- | --- |\n";

function times(count: number, part: (at: number) => string): string {
  return Array.from({ length: count }, (_, at) => part(at)).join("");
}

const section = (at: number): string =>
  [
    `## Part ${at}\n`,
    `${times(3, sentence)}\n`,
    times(4, item),
    `\`\`\`ts\n${times(5, line)}\`\`\`\n`,
    TABLE_HEAD + times(3, row),
    `> ${sentence(at)}\n\n`,
  ].join("\n");

/** Messages of 100 kB or more, by what they are made of. */
export const TEXTS = {
  "mixed blocks": times(120, section),
  "one code block": `\`\`\`ts\n${times(2500, line)}`,
  "one list": times(2500, item),
  "one paragraph of many lines": times(1100, (at) => `${sentence(at).trim()}\n`),
  "one paragraph on one line": times(1100, sentence),
  "one table": TABLE_HEAD + times(2700, row),
};
