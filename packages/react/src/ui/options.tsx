import { createContext, useContext, useMemo } from "react";
import type { ComponentType, ReactElement, ReactNode } from "react";
import type {
  Entry,
  MessageEntry,
  StatusEntry,
  TextEntry,
  ToolEntry,
  UserEntry,
} from "tantra-acp/client";
import { defaultLabels, type Labels } from "./labels.js";
import type { MarkdownComponents } from "./markdown/elements.js";
import { override } from "./shared/override.js";

/** What a renderer is given. */
export interface EntryProps<Shown extends Entry = Entry> {
  sessionId: string;
  entry: Shown;
  /** The entry's turn is over, so an open tool or unfinished text will not go on. */
  turnEnded: boolean;
}

/** What the renderer of a JSON part is given. */
export interface PartProps<Data = unknown> extends EntryProps<TextEntry> {
  /** As the agent last sent it. */
  data: Data;
}

/** One component per kind of entry. */
export interface EntryRenderers {
  user: ComponentType<EntryProps<UserEntry>>;
  agent: ComponentType<EntryProps<TextEntry>>;
  thought: ComponentType<EntryProps<TextEntry>>;
  tool: ComponentType<EntryProps<ToolEntry>>;
  message: ComponentType<EntryProps<MessageEntry>>;
  status: ComponentType<EntryProps<StatusEntry>>;
}

/** As a method's type, it also accepts a card that `ToolRenderers` has narrowed to one tool. */
interface TypedCard {
  render(props: EntryProps<ToolEntry>): ReactNode;
}

/** How the components word and render things. */
export interface UiOptions {
  /** Replaces any of the words in `defaultLabels`, to translate or reword them. */
  labels?: Partial<Labels>;
  /** Replaces the renderer of a kind of entry. */
  renderers?: Partial<EntryRenderers>;
  /** Renderers by tool name. They win over `renderers.tool`. */
  tools?: Record<string, ComponentType<EntryProps<ToolEntry>> | TypedCard["render"]>;
  /** Whether an image in Markdown may load. By default none does: a request can leak text. */
  allowImage?: (url: URL) => boolean;
  /**
   * Where a link in Markdown leads, if it is a path or has a scheme other than the web's. By default
   * nowhere, and its address shows as text.
   */
  resolveLink?: (address: string) => string | undefined;
  /** Replacements for the elements of Markdown. */
  markdownComponents?: MarkdownComponents;
  /** Renderers of the agent's JSON parts, by name. A part that has none shows nothing. */
  // oxlint-disable-next-line typescript/no-explicit-any -- each renderer names the type of its own data
  parts?: Record<string, ComponentType<PartProps<any>>>;
  /** Buttons of your own under each finished reply, beside Copy. */
  replyActions?: ComponentType<EntryProps<TextEntry>> | null;
}

/** An app may leave any option out, and a component gets each with its default. */
export type OptionsInForce = Required<UiOptions>;

const OptionsContext = createContext<OptionsInForce>({
  labels: {},
  renderers: {},
  tools: {},
  allowImage: () => false,
  resolveLink: () => undefined,
  markdownComponents: {},
  parts: {},
  replyActions: null,
});
const LabelsContext = createContext<Labels>(defaultLabels);

/**
 * Gives options to the components inside it, on top of those of an outer `UiProvider`.
 *
 * @example
 * <UiProvider labels={{ send: "Senden" }} tools={{ deploy: DeployCard }}>
 *   <Transcript sessionId={id} />
 *   <Composer sessionId={id} />
 * </UiProvider>
 */
export function UiProvider(props: UiOptions & { children: ReactNode }): ReactElement {
  const { labels, renderers, tools, allowImage, parts, replyActions, children } = props;
  const { resolveLink, markdownComponents } = props;
  const outer = useContext(OptionsContext);
  const options = useMemo(
    () => ({
      labels: override(outer.labels, labels),
      renderers: override(outer.renderers, renderers),
      tools: override(outer.tools, tools),
      allowImage: allowImage ?? outer.allowImage,
      resolveLink: resolveLink ?? outer.resolveLink,
      markdownComponents: override(outer.markdownComponents, markdownComponents),
      parts: override(outer.parts, parts),
      replyActions: replyActions === undefined ? outer.replyActions : replyActions,
    }),
    [
      outer,
      labels,
      renderers,
      tools,
      allowImage,
      resolveLink,
      markdownComponents,
      parts,
      replyActions,
    ],
  );
  const words = useMemo(() => ({ ...defaultLabels, ...options.labels }), [options.labels]);
  return (
    <OptionsContext.Provider value={options}>
      <LabelsContext.Provider value={words}>{children}</LabelsContext.Provider>
    </OptionsContext.Provider>
  );
}

export function useOptions(): OptionsInForce {
  return useContext(OptionsContext);
}

/** The words in force here, for a part or a renderer of your own. */
export function useLabels(): Labels {
  return useContext(LabelsContext);
}
