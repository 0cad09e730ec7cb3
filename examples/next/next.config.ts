import type { NextConfig } from "next";

// This folder sits inside another project, whose lockfile Next would take for the root's.
export default { turbopack: { root: process.cwd() } } satisfies NextConfig;
