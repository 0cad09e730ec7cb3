import { createContext, useContext, type ReactElement, type ReactNode } from "react";
import { useLabels, useOptions } from "../options.js";

const LINK_PROTOCOLS = new Set(["http:", "https:", "mailto:"]);

const InsideLink = createContext(false);

/** A relative address is a path on the agent's machine, not a page of the app, so it has no URL. */
function absoluteUrl(address: string): URL | undefined {
  return URL.canParse(address) ? new URL(address) : undefined;
}

export function Link({ href, children }: { href: string; children: ReactNode }): ReactElement {
  const nested = useContext(InsideLink);
  const url = absoluteUrl(href);
  if (nested || !url || !LINK_PROTOCOLS.has(url.protocol)) return <>{children}</>;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      <InsideLink.Provider value={true}>{children}</InsideLink.Provider>
    </a>
  );
}

/** An image that may not load becomes a link to it. */
export function Image({ src, alt }: { src: string; alt: string }): ReactElement {
  const labels = useLabels();
  const { allowImage } = useOptions();
  const url = absoluteUrl(src);
  if (url && allowImage(url)) {
    return <img src={url.href} alt={alt} loading="lazy" referrerPolicy="no-referrer" />;
  }
  return <Link href={src}>[{labels.medium(labels.image, alt)}]</Link>;
}
