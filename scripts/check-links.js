// Checks that each relative link of the manual and the changelog leads to a file, and to a heading in it.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marked } from "marked";
import { manualPages } from "./examples.js";

function tokensOf(page, type) {
  const found = [];
  void marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (token.type === type) found.push(token);
  });
  return found;
}

/** As GitHub makes it of a heading. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

function leadsSomewhere(page, href) {
  const [path, anchor] = href.split("#");
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(target)) return false;
  return !anchor || tokensOf(target, "heading").map(anchorOf).includes(anchor);
}

const dead = ["CHANGELOG.md", ...manualPages()].flatMap((page) =>
  [...tokensOf(page, "link"), ...tokensOf(page, "image")]
    .filter(({ href }) => !URL.canParse(href) && !leadsSomewhere(page, href))
    .map(({ href }) => `${page}: nothing is at ${href}`),
);

console.log(dead.join("\n") || "Every link leads somewhere.");
process.exit(dead.length > 0 ? 1 : 0);
