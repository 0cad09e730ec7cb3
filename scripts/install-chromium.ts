// Sees that the browser tests have a Chromium: one that is there, else Playwright's, else the system's.
import { spawnSync } from "node:child_process";
import { findChromium } from "../e2e/support/chromium.js";

const INSTALL_TIMEOUT_MS = 300_000;

const asRoot = process.getuid?.() === 0 ? "" : "sudo -n ";
const INSTALLERS = [
  "npx playwright install chromium --no-shell",
  ...(process.platform === "linux"
    ? [
        `${asRoot}apt-get update -qq && ${asRoot}apt-get install -y -qq chromium`,
        `${asRoot}dnf install -y chromium`,
        `${asRoot}apk add chromium`,
      ]
    : []),
];

for (const command of INSTALLERS) {
  if (findChromium()) break;
  console.log(`No Chromium yet. Trying: ${command}`);
  spawnSync(command, { shell: true, stdio: "inherit", timeout: INSTALL_TIMEOUT_MS });
}

if (!findChromium()) {
  console.error(
    "The browser tests need Chromium or Chrome. Install one, then put it on PATH or set CHROMIUM_PATH.",
  );
  process.exit(1);
}
