import { createContext, useContext, type ReactElement, type ReactNode } from "react";
import { useLabels, useOptions } from "../options.js";
import { Element } from "./elements.js";

const WEB_PROTOCOLS = new Set(["http:", "https:", "mailto:"]);
/** These carry a script or a document of their own, so not even the app is asked about them. */
const INLINE_PROTOCOLS = new Set(["javascript:", "vbscript:", "data:", "blob:"]);
/** Stands for the app's own page. Nothing is ever fetched from it. */
const OWN_PAGE = "https://page.invalid";

const InsideLink = createContext(false);

/** Undefined for a path. `//host/path` looks like one, but leads to another site. */
function absoluteUrl(address: string): URL | undefined {
  if (URL.canParse(address)) return new URL(address);
  const url = URL.canParse(address, OWN_PAGE) ? new URL(address, OWN_PAGE) : undefined;
  return url?.origin === OWN_PAGE ? undefined : url;
}

function isInline(address: string): boolean {
  return INLINE_PROTOCOLS.has(absoluteUrl(address)?.protocol ?? "");
}

interface LinkProps {
  address: string;
  /** The label as plain text. */
  text: string;
  children: ReactNode;
}

/** A path may be a file on the agent's machine or a page of the app. Only the app knows which. */
export function Link({ address, text, children }: LinkProps): ReactElement {
  const nested = useContext(InsideLink);
  const { resolveLink } = useOptions();
  if (nested || address === "" || isInline(address)) return <>{children}</>;

  const written = absoluteUrl(address);
  const href = written && WEB_PROTOCOLS.has(written.protocol) ? address : resolveLink(address);
  // The app makes its answer of what the agent wrote, so that answer gets the same checks.
  const url = href ? absoluteUrl(href) : undefined;
  const label = <InsideLink.Provider value={true}>{children}</InsideLink.Provider>;
  if (url && WEB_PROTOCOLS.has(url.protocol)) {
    return (
      <Element as="a" href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
        {label}
      </Element>
    );
  }
  if (href && !isInline(href)) {
    return (
      <Element as="a" href={href} title={address}>
        {label}
      </Element>
    );
  }
  return (
    <>
      {children}
      {!text.includes(address) && (
        <span className="acp-link-path">
          {" ("}
          <bdi dir="ltr">{address}</bdi>)
        </span>
      )}
    </>
  );
}

/** An image that may not load becomes a link to it. */
export function Image({ src, alt }: { src: string; alt: string }): ReactElement {
  const labels = useLabels();
  const { allowImage } = useOptions();
  const url = absoluteUrl(src);
  if (url && allowImage(url)) {
    return (
      <Element as="img" src={url.href} alt={alt} loading="lazy" referrerPolicy="no-referrer" />
    );
  }
  return (
    <Link address={src} text={alt}>
      [{labels.medium(labels.image, alt)}]
    </Link>
  );
}
