import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import {
  emptyProject,
  install,
  peerDependencies,
  pinned,
  run,
  TARBALL,
  useNode24,
} from "./project.js";

test("the package installs beside the newest major of each peer, and works on Node 24", async () => {
  const project = emptyProject();
  onTestFinished(() => rmSync(project, { recursive: true }));
  await useNode24(project);
  // With no version, npm would pick the newest that suits the Node which runs npm itself.
  const newest = [...Object.keys(peerDependencies), "react-dom"].map((name) => `${name}@latest`);
  await install(project, ...newest, ...pinned("vitest", "jsdom", "@testing-library/dom"));
  await install(project, TARBALL);

  expect(await run(project, "npx", "--call", "node --version")).toMatch(/^v24\./);
  expect(await run(project, "npx", "vitest", "run", ".test.tsx", "--no-color")).toContain(
    "3 passed",
  );
});
