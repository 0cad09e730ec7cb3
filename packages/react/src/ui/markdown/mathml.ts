import { createElement, Fragment, type CSSProperties, type ReactNode } from "react";
import temml, { type Options } from "temml";

/** A node of Temml's tree: an element, a text, or only a list of children. */
interface MathNode {
  type?: string;
  text?: string;
  attributes?: Record<string, string>;
  classes?: string[];
  style?: CSSProperties;
  children?: MathNode[];
}

/** Temml's own type for its default export differs from one module resolution to another. */
const { __renderToMathMLTree: toTree } = temml as unknown as {
  __renderToMathMLTree: (tex: string, options: Options) => MathNode;
};

/** The largest size that a formula can ask for, in em and in points. */
const MAX_SIZE: [number, number] = [20, 200];
const MAX_TEX_LENGTH = 10_000;
/** A macro could multiply a short text into a huge one. */
const DEFINES_MACRO = /\\(?:[gex]?def|(?:future)?let|(?:re)?newcommand|providecommand)(?![a-z])/;

/** React elements, so that no HTML is parsed here either. Undefined for TeX that is not valid. */
export function toMathMl(tex: string, displayMode: boolean): ReactNode {
  if (tex.length > MAX_TEX_LENGTH || DEFINES_MACRO.test(tex)) return undefined;
  try {
    const wrap = displayMode ? "none" : "tex";
    return toElement(toTree(tex, { displayMode, wrap, throwOnError: true, maxSize: MAX_SIZE }));
  } catch {
    return undefined;
  }
}

function toElement(node: MathNode): ReactNode {
  if (node.text !== undefined) return node.text;
  const children = node.children?.map(toElement) ?? [];
  if (!node.type) return createElement(Fragment, null, ...children);
  // `\label` must not name an element of the page, and React takes no style as a string.
  const { id: _id, href: _href, style: _style, ...attributes } = node.attributes ?? {};
  const className = node.classes?.join(" ") || undefined;
  // In jsdom, where apps run their tests, setting a style on MathML throws.
  const style = "MathMLElement" in globalThis ? node.style : undefined;
  // Chromium does not draw the lines of a `menclose`, so our CSS draws them in every browser.
  const type = node.type === "menclose" ? "mrow" : node.type;
  return createElement(type, { ...attributes, className, style }, ...children);
}
