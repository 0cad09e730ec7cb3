import type { CSSProperties } from "react";

/** The eight colours of a terminal, from the theme. Black and white have to show on both. */
const COLOURS = ["muted", "danger", "success", "warning", "blue", "purple", "cyan", "text"].map(
  (name) => `var(--acp-${name})`,
);

const SWITCHES: Record<number, CSSProperties> = {
  1: { fontWeight: 600 },
  2: { opacity: 0.8 },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  7: { background: tint("currentColor") },
  9: { textDecoration: "line-through" },
  22: { fontWeight: undefined, opacity: undefined },
  23: { fontStyle: undefined },
  24: { textDecoration: undefined },
  27: { background: undefined },
  29: { textDecoration: undefined },
  39: { color: undefined },
  49: { background: undefined },
};

/** The style after a "select graphic rendition" sequence. No code can make text unreadable. */
export function restyle(
  before: CSSProperties | undefined,
  parameters: string,
): CSSProperties | undefined {
  let style = { ...before };
  // "38:2::r:g:b" means the same as "38;2;r;g;b", and "4:3" is a kind of underline.
  const codes = parameters
    .replace(/\b4:[1-5]/, "4")
    .replace("::", ":")
    .split(/[;:]/)
    .map(Number);
  for (let code; (code = codes.shift()) !== undefined;) {
    const [tens, ones] = [Math.floor(code / 10), code % 10];
    if (code === 0) style = {};
    else if (SWITCHES[code]) Object.assign(style, SWITCHES[code]);
    else {
      const colour = ones === 8 && tens >= 3 ? extendedColour(codes) : COLOURS[ones];
      if (colour && (tens === 3 || tens === 9)) style.color = colour;
      if (colour && (tens === 4 || tens === 10)) style.background = tint(colour);
    }
  }
  return Object.values(style).some((value) => value !== undefined) ? style : undefined;
}

function tint(colour: string): string {
  return `color-mix(in srgb, ${colour} 14%, transparent)`;
}

/** Takes "5;index" or "2;r;g;b" from `codes`. The program chose it for a background of its own. */
function extendedColour(codes: number[]): string | undefined {
  const indexed = codes.shift() === 5;
  const values = codes.splice(0, indexed ? 1 : 3);
  const [index = 0] = values;
  if (indexed && index < 16) return COLOURS[index % 8];
  const rgb = indexed ? paletteColour(index) : values;
  return `color-mix(in oklab, rgb(${rgb.join(" ")}) 45%, var(--acp-text))`;
}

/** xterm's cube of 216 colours, and its 24 greys. */
function paletteColour(index: number): number[] {
  if (index >= 232) return [0, 0, 0].fill(8 + (index - 232) * 10);
  const steps = [36, 6, 1].map((unit) => Math.floor((index - 16) / unit) % 6);
  return steps.map((step) => (step === 0 ? 0 : 55 + step * 40));
}
