// Writes the four files that tie the folders of packages/react/src/features to the rest of the package.
// They cannot be one file: the store must not import React, and the hooks must not import what loads late.
// docs/internals/development.md says what a folder may hold.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";

const ROOT = "packages/react/src/features";
const NOTE = "// Written by `npm run features`, from the folders beside it.";

/** The public types that a feature can add to, as `ForksEntryInfo` adds to `EntryInfo`. */
const TYPES = [
  "AcpStore",
  "AcpStoreOptions",
  "AcpState",
  "SessionState",
  "SessionActions",
  "EntryInfo",
];
const SLOTS = [...TYPES, "Action", "ActionNames", "BlankState", "BlankSession"];

const features = readdirSync(ROOT, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name: folder }) => featureIn(folder));

function featureIn(folder) {
  const name = folder.replaceAll(/-(.)/g, (_, letter) => letter.toUpperCase());
  const read = (file) => {
    const path = `${ROOT}/${folder}/${file}.ts`;
    return existsSync(path) ? readFileSync(path, "utf8") : "";
  };
  const api = [...read("api").matchAll(/^export (\w+) (\w+)/gm)].map(([, keyword, id]) => ({
    id,
    isType: keyword !== "const",
    slot: SLOTS.find((slot) => id.toLowerCase() === (name + slot).toLowerCase()),
  }));
  const hooks = readdirSync(`${ROOT}/${folder}`).filter((file) => file.startsWith("use-"));
  return { folder, name, read, api, hooks };
}

/** The default exports of one file of each folder, as an array. */
function listOf(constant, fileOf) {
  const found = features.filter((each) => /^export default /m.test(each.read(fileOf(each))));
  const imports = found.map(
    (each) => `import ${each.name} from "./${each.folder}/${fileOf(each)}.js";`,
  );
  return `import type { Feature } from "../store/feature.js";
    ${imports.join("\n")}

    /** @internal */
    export const ${constant}: Feature[] = [${found.map(({ name }) => name).join()}];`;
}

function fromApis(statement, wanted) {
  const lines = features.flatMap(({ folder, api }) => {
    const ids = api.flatMap((each) => wanted(each) || []);
    return ids.length > 0 ? `${statement} { ${ids.join()} } from "./${folder}/api.js";` : [];
  });
  return lines.join("\n");
}

const idsOf = (slot) =>
  features.flatMap(({ api }) => api.filter((each) => each.slot === slot)).map(({ id }) => id);
const spread = (slot) =>
  idsOf(slot)
    .map((id) => `...${id}`)
    .join();
const sumOf = (slot) => `export type Feature${slot} = ${idsOf(slot).join(" & ") || "object"};`;

const files = {
  index: `${listOf("FEATURES", ({ folder }) => folder)}

    ${fromApis("export type", ({ id, isType, slot }) => isType && !slot && id)}`,
  readers: listOf("READERS", () => "reader"),
  hooks: features
    .flatMap(({ folder, hooks }) =>
      hooks.map((file) => `export * from "./${folder}/${file.replace(/tsx?$/, "js")}";`),
    )
    .join("\n"),
  additions: `${fromApis("import", ({ id, isType, slot }) => slot && (isType ? `type ${id}` : id))}

    ${TYPES.map(sumOf).join("\n")}
    export type FeatureAction = ${idsOf("Action").join(" | ") || "never"};

    export const ACTION_NAMES: (keyof FeatureSessionActions)[] = [${spread("ActionNames")}];
    export const BLANK_STATE: FeatureAcpState = {${spread("BlankState")}};
    export const BLANK_SESSION: FeatureSessionState = {${spread("BlankSession")}};`,
};

for (const [name, code] of Object.entries(files)) {
  const filepath = `${ROOT}/${name}.ts`;
  const style = await resolveConfig(filepath);
  writeFileSync(filepath, await format(`${NOTE}\n${code}`, { ...style, filepath }));
}
