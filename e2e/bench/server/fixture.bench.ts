import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { JSONReport } from "@playwright/test/reporter";
import { findChromium } from "../../support/chromium.js";
import { duration, median, scratchFolder, type Row } from "../harness/index.js";

const WORK = "A test's own server, set up and torn down in Playwright";

function runEmptyTests(): JSONReport {
  const cli = createRequire(import.meta.url).resolve("@playwright/test/cli");
  const flags = [
    `--config=${join(import.meta.dirname, "fixture")}`,
    `--tsconfig=${process.env.TSX_TSCONFIG_PATH}`,
    `--output=${scratchFolder()}`,
    "--reporter=json",
  ];
  return JSON.parse(execFileSync(process.execPath, [cli, "test", ...flags], { encoding: "utf8" }));
}

export default async function (): Promise<Row[]> {
  if (!findChromium()) return [{ work: WORK, figures: "skipped: no Chromium" }];
  const specs = runEmptyTests().suites.flatMap((suite) => suite.specs);
  const costOf = (fixture: string): number =>
    median(
      specs
        .filter(({ title }) => title.startsWith(fixture))
        .flatMap(({ tests }) => tests.flatMap(({ annotations }) => annotations))
        .map(({ description }) => Number(description)),
    );
  const [server, page] = [costOf("server"), costOf("page")];
  const figures = `${duration(server)}; Playwright's new page ${duration(page)}`;
  return [{ work: WORK, figures }];
}
