import { createContext, createElement, useContext } from "react";
import type { ComponentProps, ComponentType, ReactElement } from "react";

type Tag =
  | "a"
  | "blockquote"
  | "br"
  | "code"
  | "del"
  | "details"
  | "em"
  | "h2"
  | "h3"
  | "h4"
  | "h5"
  | "h6"
  | "hr"
  | "img"
  | "input"
  | "kbd"
  | "li"
  | "ol"
  | "p"
  | "strong"
  | "sub"
  | "summary"
  | "sup"
  | "table"
  | "tbody"
  | "td"
  | "th"
  | "thead"
  | "tr"
  | "ul";

export interface CodeBlockProps {
  code: string;
  /** The first word after the opening fence. */
  language: string | undefined;
  /** The closing fence has not come yet. */
  streaming?: boolean;
}

export interface FormulaProps {
  tex: string;
  /** Set on a line of its own. */
  display: boolean;
}

/**
 * What Markdown is rendered with. A replacement for a tag gets the props of that element, after the
 * guards: `a` sees only addresses that may be opened, and `img` only those that may load.
 * `code` is inline code.
 */
export type MarkdownComponents = { [Name in Tag]?: ComponentType<ComponentProps<Name>> } & {
  CodeBlock?: ComponentType<CodeBlockProps>;
  Formula?: ComponentType<FormulaProps>;
};

export const ComponentsContext = createContext<MarkdownComponents>({});
/** Whether more text may come. */
export const StreamingContext = createContext(false);

/** The element `as`, or the app's replacement for it. */
export function Element<Name extends Tag>({
  as,
  ...props
}: { as: Name } & ComponentProps<Name> & Record<`data-${string}`, unknown>): ReactElement {
  const replacement = useContext(ComponentsContext)[as] as ComponentType<object> | undefined;
  return createElement(replacement ?? as, props);
}
