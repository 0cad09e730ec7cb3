// Lays out API Extractor's rollup of the public types as Markdown, one page for each entry point.
import { parseSync, Visitor } from "vite";

const NOTE =
  "<!-- Written by `npm run api`. To change it, edit the doc comments in the source. -->";

/** The rollup numbers the second of two declarations that have one name. */
const plain = (text) => text.replaceAll(/(?<=[a-z])_\d\b/g, "");
const byName = (a, b) => a.name.localeCompare(b.name, "en");
const anchorOf = ({ name }) => name.toLowerCase();
const fenced = (code) => `\`\`\`ts\n${code}\n\`\`\``;

/** The names of the other declarations that a statement mentions. */
function mentionsIn(statement) {
  const names = new Set();
  const parameters = new Set();
  new Visitor({
    TSTypeReference: ({ typeName }) => names.add(typeName.name),
    TSTypeQuery: ({ exprName }) => names.add(exprName.name),
    TSInterfaceHeritage: ({ expression }) => names.add(expression.name),
    TSClassImplements: ({ expression }) => names.add(expression.name),
    ClassDeclaration: ({ superClass }) => names.add(superClass?.name),
    TSTypeParameter: ({ name }) => parameters.add(name.name),
  }).visit({ type: "Program", body: [statement] });
  return [...names].filter((name) => !parameters.has(name));
}

/** Each declaration by its name in the rollup, and the names that each namespace exports. */
function read(rollup) {
  const declarations = new Map();
  const namespaces = new Map();
  let previousEnd = 0;
  for (const node of parseSync("rollup.d.ts", rollup).program.body) {
    const comment = rollup.slice(previousEnd, node.start).trim();
    previousEnd = node.end;
    if (node.type === "ImportDeclaration") {
      for (const { local } of node.specifiers) {
        declarations.set(local.name, { name: plain(local.name), library: node.source.value });
      }
    } else if (node.type === "TSModuleDeclaration") {
      const names = node.body.body[0].specifiers.map(({ local }) => local.name);
      namespaces.set(node.id.name, names);
    } else if (node.type !== "ExportNamedDeclaration") {
      const key = (node.declarations?.[0] ?? node).id.name;
      const code = plain(rollup.slice(node.start, node.end)).replaceAll(
        /^declare |^ *#private;\n/gm,
        "",
      );
      // A schema's type is hundreds of lines of zod, which say nothing to a reader.
      if (/^const \w+: z\./.test(code)) continue;
      const declaration = declarations.get(key) ?? { name: plain(key), parts: [], mentions: [] };
      declaration.parts.push({ comment, code });
      declaration.mentions.push(...mentionsIn(node));
      declaration.isType = /^(type|interface) /.test(code);
      declarations.set(key, declaration);
    }
  }
  const find = (names) => [...new Set(names.flatMap((name) => declarations.get(name) ?? []))];
  const ours = [...declarations.values()].filter(({ library }) => !library);
  for (const each of ours) each.uses = find(each.mentions).filter((used) => used !== each);
  return { ours, exportsOf: (namespace) => find(namespaces.get(namespace)).toSorted(byName) };
}

/** Gives each declaration a page: that of the first entry point to export it, or else to mention it. */
function place(ours, entries) {
  for (const { page, exported } of entries) {
    for (const each of exported) each.page ??= page;
  }
  for (const each of ours) each.isExported = each.page !== undefined;
  for (const { page } of entries) {
    const reached = ours.filter((each) => each.page === page);
    for (const { uses } of reached) {
      for (const used of uses.filter((each) => !each.library && !each.page)) {
        used.page = page;
        reached.push(used);
      }
    }
  }
  // What only one declaration mentions, such as a function's options, stands in its section.
  for (const each of ours.filter(({ isType, isExported }) => isType || !isExported)) {
    const users = ours.filter(({ uses }) => uses.includes(each));
    // `AgentTool` joins `agentTool` in any case, since two such headings would share an anchor.
    const host =
      users.length === 1 ? users[0] : users.find((user) => anchorOf(user) === anchorOf(each));
    if (host?.page === each.page && sectionOf(host) !== each) each.host = host;
  }
}

const sectionOf = (declaration) => (declaration.host ? sectionOf(declaration.host) : declaration);

const withGuests = (host) => [
  host,
  ...host.uses.filter((used) => used.host === host).flatMap(withGuests),
];

/** Links to our own declarations, and then the names of the others, library by library. */
function listOf(declarations, from) {
  const links = declarations
    .filter(({ library }) => !library)
    .map(
      (each) =>
        `[${each.name}](${each.page === from ? "" : each.page}#${anchorOf(sectionOf(each))})`,
    );
  const libraries = new Set(declarations.flatMap(({ library }) => library ?? []));
  const borrowed = [...libraries].map((library) => {
    const names = declarations.filter((each) => each.library === library);
    return `${names.map(({ name }) => `\`${name}\``).join(", ")} from \`${library}\``;
  });
  return [links.join(", "), ...borrowed].filter(Boolean).join("; ");
}

function proseOf(comment) {
  const text = comment.replaceAll(/^\/\*\* ?|\s*\*\/$|^ \* ?/gm, "");
  const [prose, ...examples] = text.split("@example");
  return [prose.trim(), ...examples.map((code) => fenced(`// Example\n${code.trim()}`))];
}

function section(head) {
  const members = withGuests(head);
  const code = members.flatMap(({ parts, isExported }) =>
    parts.map((part) => {
      const comment = part === head.parts[0] ? "" : part.comment;
      return `${comment}\n${isExported ? "export " : ""}${part.code}`.trim();
    }),
  );
  const others = [...new Set(members.flatMap(({ uses }) => uses))]
    .filter((used) => !members.includes(used) && used.library !== "react")
    .toSorted(byName);
  const [prose, ...examples] = proseOf(head.parts[0].comment);
  const see = others.length > 0 ? `See ${listOf(others, head.page)}.` : "";
  return [`### ${head.name}`, prose, ...examples, fenced(code.join("\n\n")), see];
}

function pageOf({ path, page, exported }, ours) {
  const heads = ours.filter((each) => each.page === page && !each.host).toSorted(byName);
  const values = heads.filter(({ isType, isExported }) => isExported && !isType);
  const types = heads.filter((each) => !values.includes(each));
  const elsewhere = exported.filter((each) => each.library || each.page !== page);
  return [
    NOTE,
    `# \`${path}\``,
    listOf(values, page),
    elsewhere.length > 0
      ? `Exported here, and described elsewhere: ${listOf(elsewhere, page)}.`
      : "",
    ...(values.length > 0 ? ["## Values", ...values.flatMap(section)] : []),
    ...(types.length > 0 ? ["## Types", ...types.flatMap(section)] : []),
  ];
}

const indexOf = (entries) => [
  NOTE,
  "# API reference",
  `Each entry point has a page. You can import whatever is marked \`export\`.
The other types are shown because a signature names them.`,
  entries
    .map(({ path, page, exported }) => {
      const names = exported.filter(({ isType }) => !isType).map(({ name }) => `\`${name}\``);
      return `- [\`${path}\`](${page}): ${names.join(", ")}`;
    })
    .join("\n"),
];

/** The text of each page, by its file's name. */
export function apiPages(rollup, entryPoints) {
  const { ours, exportsOf } = read(rollup);
  const entries = entryPoints.map((entry) => ({ ...entry, exported: exportsOf(entry.namespace) }));
  place(ours, entries);
  const pages = entries.map((entry) => [entry.page, pageOf(entry, ours)]);
  return [["README.md", indexOf(entries)], ...pages].map(([page, blocks]) => [
    page,
    blocks.filter(Boolean).join("\n\n"),
  ]);
}
