import type { ScriptTurn } from "../agents/scripted/script.js";

const TICKS = "```";
const REPLY = String.raw`## Backing off

A retry waits 1~2 s, and then **twice as long** each time[^1]. After \(n\) tries that adds up to

$$
T_n = \sum_{k=0}^{n-1} 2^k t = \frac{2^n - 1}{2 - 1}\,t
$$

${TICKS}python
def delays(tries: int, first: float = 1.0):
    """Seconds to wait before each try."""
    return [first * 2**k for k in range(tries)]  # no jitter yet
${TICKS}

| Plan | Tries | Price |
| --- | --: | --- |
| Basic | 3 | $5 a month<br>or $50 a year |
| Team | $2^4$ | ~~$12~~ $9 a month |

- [x] Read [the client](src/client.ts#L10)
- [ ] Add jitter, as [this guide](https://example.com/backoff) says

> [!TIP]
> Select some text while I write. It stays selected.

React היא ספרייה, והפסקה הזאת נקראת מימין לשמאל.

**注意：**中文里的强调也能正常显示。

[^1]: Up to a limit of 30 s.`;

const TEST_RUN = [
  "\x1b[1mRunning 2 tests\x1b[0m\n",
  "  \x1b[33m…\x1b[0m backs off\n",
  "\x1b[1A\x1b[2K  \x1b[32m✓\x1b[0m backs off \x1b[2m12 ms\x1b[0m\n",
  "  \x1b[33m…\x1b[0m adds jitter\n",
  "\x1b[1A\x1b[2K  \x1b[31m✗\x1b[0m adds jitter\n",
];

export async function showMarkdown(t: ScriptTurn): Promise<void> {
  await t.say(REPLY);
  await t.tool({
    name: "shell",
    title: "Run the tests",
    kind: "execute",
    progress: TEST_RUN,
    result: TEST_RUN.join(""),
  });
}
