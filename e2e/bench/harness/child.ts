// Runs one benchmark, and sends its rows to the runner.
import { pathToFileURL } from "node:url";
import type { Benchmark } from "./rows.js";

const [file = ""] = process.argv.slice(2);
const { default: benchmark }: { default: Benchmark } = await import(pathToFileURL(file).href);
process.send?.(await benchmark(), () => process.exit());
