import type { ReactElement } from "react";
import type { Source } from "tantra-acp/client";
import { Link } from "../markdown/links.js";
import { useLabels } from "../options.js";

/** What a reply draws on. Each link names its host, because its title is the agent's word. */
export function Sources({ sources }: { sources: readonly Source[] }): ReactElement {
  return (
    <ol className="acp-sources" aria-label={useLabels().sources}>
      {sources.map(({ url, title }) => {
        const place = (URL.canParse(url) && new URL(url).host) || url;
        return (
          <li key={url}>
            <Link address={url} text={url}>
              <bdi className="acp-clip">{title ?? url}</bdi>{" "}
              {title && <bdi className="acp-clip acp-source-place">{place}</bdi>}
            </Link>
          </li>
        );
      })}
    </ol>
  );
}
